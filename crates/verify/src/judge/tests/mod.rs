//! Judging, on results given by hand. Every expected status was worked out on paper.

mod entries;
mod figures;
mod quotes;
mod ranges;
mod references;

use indexmap::IndexMap;

use super::statement::{About, Said, Statement};
use super::*;
use crate::evaluate::{Bands, Basis, Bounds, Estimate, Group};
use Status::*;
use retally_base::value::Scalar;
use retally_contract::Contract;

/// A claim `c` on the input `d`, beside an input `r` of results and a private one, `secret`.
struct Case {
    top: String,
    claim: String,
    groups: Result<Vec<Group>, Halt>,
    references: References,
    quoted: Vec<Statement>,
}

/// What judging gave, for one group.
#[derive(Debug)]
struct Entry {
    key: String,
    rows: Option<usize>,
    status: Status,
    message: String,
    checks: Vec<Check>,
    known: Option<String>,
}

fn estimate(value: Scalar) -> Estimate {
    Estimate { value, interval: None, sampled: None, rounding: None }
}

fn group(key: Vec<Scalar>, estimate: Estimate) -> Group {
    Group { key, rows: Some(1), dropped: 0, estimate: Ok(estimate), notes: Vec::new() }
}

fn text(text: &str) -> Scalar {
    Scalar::Text(text.into())
}

fn bounds(low: f64, high: f64) -> Bounds {
    let (se, level) = (0.25, 0.95);
    Bounds {
        low,
        high,
        se,
        level,
        bands: None,
        bands_if_few: None,
        ties: None,
        undefined: 0,
        histogram: None,
    }
}

fn contract(top: &str, claims: &str) -> Contract {
    let pin = format!("sha256 = '{}'", "0".repeat(64));
    let toml = format!(
        "format = 1\n{top}\ninputs.d = {{ path = 'd.csv', {pin} }}\n\
         inputs.r = {{ path = '/results/r.json', {pin} }}\n\
         inputs.board = {{ path = 'board.csv', missing = ['tbd'], {pin} }}\n\
         inputs.secret = {{ path = 's.json', private = true, {pin} }}\n\
         intervals.i = {{ method = 't' }}\n{claims}"
    );
    let parsed = Contract::parse("c.toml", toml.as_bytes());
    parsed.unwrap_or_else(|error| {
        panic!("{:?}", error.problems.iter().map(|p| &p.message).collect::<Vec<_>>())
    })
}

fn outcome(groups: Result<Vec<Group>, Halt>) -> Outcome {
    Outcome {
        basis: Basis::Recomputed,
        inputs: vec!["d".into()],
        groups,
        notes: Vec::new(),
        meaning: Default::default(),
    }
}

impl Case {
    fn on(groups: Vec<Group>, claim: &str) -> Self {
        let (references, quoted) = (References::default(), Vec::new());
        Self { top: String::new(), claim: claim.into(), groups: Ok(groups), references, quoted }
    }

    fn of(estimate: Estimate, claim: &str) -> Self {
        Self::on(vec![group(Vec::new(), estimate)], claim)
    }

    fn real(value: f64, claim: &str) -> Self {
        Self::of(estimate(Scalar::Real(value)), claim)
    }

    /// Groups with one `by` column, `g`.
    fn by(groups: &[(Scalar, f64)], claim: &str) -> Self {
        let each =
            |(key, value): &(Scalar, f64)| group(vec![key.clone()], estimate(Scalar::Real(*value)));
        Self::on(groups.iter().map(each).collect(), &format!("by = 'g'\n{claim}"))
    }

    /// The value 2, with an interval.
    fn within(bounds: Bounds, claim: &str) -> Self {
        let estimate = Estimate { interval: Some(bounds), ..estimate(Scalar::Real(2.0)) };
        Self::of(estimate, &format!("interval = 'i'\n{claim}"))
    }

    fn under(self, top: &str) -> Self {
        Self { top: top.into(), ..self }
    }

    fn saying(mut self, about: About, part: Slot, said: Said) -> Self {
        let place = Place { origin: Origin::Quote, file: "post.md".into(), ..Place::default() };
        let text = match &said {
            Said::Printed(figure) => Some(figure.text.clone()),
            _ => Some("…".into()),
        };
        self.quoted.push(Statement::new(about, part, said, text, place));
        self
    }

    fn quoting(self, part: Slot, figure: &str) -> Self {
        let figure = retally_writeup::Figure::parse(figure, '.').unwrap();
        self.saying(About::Group(0), part, Said::Printed(figure))
    }

    #[track_caller]
    fn entries(self) -> Vec<Entry> {
        let (contract, quoted) = (self.contract(), vec![self.quoted]);
        let outcomes = IndexMap::from([("c".to_owned(), outcome(self.groups))]);
        flattened(judge_claims(&Plan::new(&contract).unwrap(), &outcomes, &self.references, quoted))
    }

    fn contract(&self) -> Contract {
        let claim = format!("[claims.c]\nfrom = 'd'\nvalue = 'avg(v)'\n{}", self.claim);
        contract(&self.top, &claim)
    }

    fn judged(self, writeups: &[Option<&Writeup>], basis: Basis) -> (Vec<Entry>, Vec<Coverage>) {
        let contract = self.contract();
        let outcomes = IndexMap::from([("c".into(), Outcome { basis, ..outcome(self.groups) })]);
        let found = judge(&Plan::new(&contract).unwrap(), &outcomes, &self.references, writeups);
        (flattened(found.claims), found.coverage)
    }

    #[track_caller]
    fn entry(self) -> Entry {
        let [entry] = self.entries().try_into().unwrap();
        entry
    }

    #[track_caller]
    fn status(self) -> Status {
        self.entry().status
    }

    #[track_caller]
    fn statuses(self) -> String {
        statuses(&self.entries())
    }
}

fn flattened(judged: Entries) -> Vec<Entry> {
    let entry = |judged: Judged| Entry {
        key: judged.key.iter().map(Scalar::to_string).collect::<Vec<_>>().join("/"),
        rows: judged.group.and_then(|group| group.rows),
        status: judged.status,
        message: judged.message.unwrap_or_default(),
        checks: judged.checks,
        known: judged.known,
    };
    judged.into_values().flatten().map(entry).collect()
}

/// "a confirmed, b refuted".
fn statuses(entries: &[Entry]) -> String {
    let each = entries.iter().map(|entry| format!("{} {}", entry.key, entry.status));
    each.collect::<Vec<_>>().join(", ").trim_start().into()
}
