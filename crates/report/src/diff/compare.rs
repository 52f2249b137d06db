//! Pairs up the parts of two reports, and lists those that differ.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use retally_base::digest::Sha256;
use retally_base::value::Scalar;
use retally_verify::judge::{Check, Mark, Slot, Verdict};
use retally_verify::report::wording::{on_one_line, place_of};
use retally_verify::report::{Claim, FORMAT, Input, Report};

/// What differs between two reports.
#[derive(Debug, Serialize)]
pub struct Difference {
    format: u32,
    /// Whether no list below has an entry, and the verdict is the same.
    pub same: bool,
    pub(super) verdict: Pair<Verdict>,
    pub(super) results_digest: Pair<Sha256>,
    inputs: Vec<Change>,
    /// The contract, the registration and write-ups, by hash.
    files: Vec<Change>,
    /// One for each key of a claim, and each table, that differs.
    definitions: Vec<Change>,
    values: Vec<Change>,
    removed: Vec<Change>,
    added: Vec<Change>,
    /// Figures whose text has changed.
    figures: Vec<Change>,
    no_longer_checked: Vec<Change>,
    /// The reasons that the new contract adds under `[deviations]`.
    deviations: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub(super) struct Pair<T> {
    pub(super) old: T,
    pub(super) new: T,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Change {
    pub(super) name: String,
    /// The key, figure or place within the named thing. Empty if the name says it all.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) what: String,
    pub(super) old: Option<Side>,
    pub(super) new: Option<Side>,
}

/// The old or the new state: as JSON for programs, and in words for people.
#[derive(Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub(super) struct Side {
    data: Json,
    #[serde(skip)]
    pub(super) words: String,
}

impl From<String> for Side {
    fn from(words: String) -> Self {
        Self { data: words.as_str().into(), words }
    }
}

/// A report's inputs, files or definitions, each by its name and the key within it.
type Named = IndexMap<(String, String), Side>;

impl Difference {
    /// Compares an earlier report with a later one.
    pub fn between(old: &Report, new: &Report) -> Self {
        let mut difference = Self {
            format: FORMAT,
            same: false,
            verdict: Pair { old: old.verdict, new: new.verdict },
            results_digest: Pair { old: old.results_digest, new: new.results_digest },
            inputs: changes(inputs(old, new), inputs(new, old)),
            files: changes(files(old), files(new)),
            definitions: changes(definitions(old, new), definitions(new, old)),
            deviations: changes(deviations(old), deviations(new)),
            values: Vec::new(),
            removed: Vec::new(),
            added: Vec::new(),
            figures: Vec::new(),
            no_longer_checked: Vec::new(),
        };
        difference.compare_claims(old, new);
        difference.compare_coverage(old, new);
        difference.same = old.verdict == new.verdict
            && difference.sections().iter().all(|(_, changes)| changes.is_empty());
        difference
    }

    /// The lists with their titles: what readers see first, and then its causes.
    pub(super) fn sections(&self) -> [(&'static str, &[Change]); 9] {
        [
            ("Figures that changed", &self.figures),
            ("Results that moved", &self.values),
            ("Claims removed", &self.removed),
            ("Claims added", &self.added),
            ("Figures no longer checked", &self.no_longer_checked),
            ("Definitions", &self.definitions),
            ("Deviations from the registration", &self.deviations),
            ("Inputs", &self.inputs),
            ("Other files", &self.files),
        ]
    }

    fn compare_claims(&mut self, old: &Report, new: &Report) {
        // A joined label would confuse the groups ("a/b", "c") and ("a", "b/c").
        let key = |claim: &Claim| {
            let group: Vec<String> = claim.group.iter().map(Scalar::to_string).collect();
            (claim.name.clone(), group)
        };
        // The groups 1 and '1' share a key, and pair up in order.
        let mut later = IndexMap::<_, VecDeque<&Claim>>::new();
        new.claims.iter().for_each(|claim| later.entry(key(claim)).or_default().push_back(claim));
        for before in &old.claims {
            let after = later.get_mut(&key(before)).and_then(VecDeque::pop_front);
            let [old, new] = [Some(before), after].map(|claim| claim.map(result));
            let mut change = Change { name: before.label(), old, new, ..Change::default() };
            match (&mut change.old, &mut change.new, after) {
                (Some(old), Some(new), Some(after)) if old.data != new.data => {
                    if old.words == new.words {
                        (old.words, new.words) = (in_full(before), in_full(after));
                    }
                    self.values.push(change);
                }
                (_, None, _) => self.removed.push(change),
                _ => {}
            }
            self.compare_figures(before, after);
        }
        self.added.extend(later.into_values().flatten().map(|claim| Change {
            name: claim.label(),
            new: Some(result(claim)),
            ..Change::default()
        }));
    }

    /// Lines move, so figures pair up by their sentences first and then by their order.
    fn compare_figures(&mut self, before: &Claim, after: Option<&Claim>) {
        let mut later: Vec<&Check> = after.into_iter().flat_map(figures).collect();
        let mut pairs: Vec<_> = figures(before).map(|check| (check, None)).collect();
        for by_sentence in [true, false] {
            for (old, new) in pairs.iter_mut().filter(|(_, new)| new.is_none()) {
                let fits = |new: &&Check| {
                    (new.states, &new.place.file) == (old.states, &old.place.file)
                        && (!by_sentence || new.place.sentence == old.place.sentence)
                };
                *new = later.iter().position(fits).map(|index| later.remove(index));
            }
        }
        for (old, new) in pairs {
            let change = |at: &Check, new: Option<&Check>| Change {
                name: before.label(),
                what: match at.states {
                    Slot::Value => at.place.to_string(),
                    part => format!("{}, {}", part.noun(), at.place),
                },
                old: old.text.clone().map(Side::from),
                new: new.and_then(|new| new.text.clone()).map(Side::from),
            };
            let still = after.zip(new).is_some_and(|(claim, check)| claim.has_judged(check));
            if before.has_judged(old) && !still {
                self.no_longer_checked.push(change(old, None));
            } else if let Some(new) = new.filter(|new| new.text != old.text) {
                self.figures.push(change(new, Some(new)));
            }
        }
    }

    /// Adds the figures that are newly unchecked, and that no claim has accounted for.
    fn compare_coverage(&mut self, old: &Report, new: &Report) {
        let mut listed: HashMap<String, usize> = HashMap::new();
        let earlier = old.writeups.values().flat_map(|writeup| &writeup.coverage.unchecked);
        let lost = self.no_longer_checked.iter().filter_map(|change| change.old.as_ref());
        for text in earlier.map(|figure| &figure.text).chain(lost.map(|side| &side.words)) {
            *listed.entry(text.clone()).or_default() += 1;
        }
        for (path, writeup) in &new.writeups {
            for figure in &writeup.coverage.unchecked {
                match listed.get_mut(&figure.text) {
                    Some(count @ 1..) => *count -= 1,
                    _ => self.no_longer_checked.push(Change {
                        name: place_of(figure, path).to_string(),
                        new: Some(figure.text.clone().into()),
                        ..Change::default()
                    }),
                }
            }
        }
    }
}

/// An entry's figures. A check of bold is left out, since there is one only while it is wrong.
fn figures(claim: &Claim) -> impl Iterator<Item = &Check> {
    claim.figures.iter().filter(|check| !matches!(check.wanted, Some(Mark::Bold(_))))
}

fn changes(old: Named, new: Named) -> Vec<Change> {
    let mut sides: IndexMap<_, _> =
        old.into_iter().map(|(key, old)| (key, (Some(old), None))).collect();
    new.into_iter().for_each(|(key, new)| sides.entry(key).or_default().1 = Some(new));
    let differing = sides.into_iter().filter(|(_, (old, new))| old != new);
    differing.map(|((name, what), (old, new))| Change { name, what, old, new }).collect()
}

/// Each input's state. How it was read is included only if `other` read the same bytes.
fn inputs(report: &Report, other: &Report) -> Named {
    let mut named = Named::new();
    for (name, input) in &report.inputs {
        let Input { status, sha256, blake3, pins, .. } = input;
        let data = json!({ "status": status, "sha256": sha256, "blake3": blake3, "pins": pins });
        let hash = input.hash();
        let words = format!("{status}, {}", &hash[..hash.len().saturating_sub(52)]);
        named.insert((name.clone(), String::new()), Side { data, words });
        let twin = other.inputs.get(name).filter(|twin| twin.hash() == hash);
        if input.read.is_some() && twin.is_some_and(|twin| twin.read.is_some()) {
            named.insert((name.clone(), "read as".into()), input.describe().into());
        }
    }
    named
}

fn files(report: &Report) -> Named {
    let mut hashes = vec![(&report.contract.path, Some(report.contract.sha256))];
    hashes.extend(report.registration.iter().map(|own| (&own.path, Some(own.sha256))));
    for (path, writeup) in &report.writeups {
        hashes.push((path, writeup.sha256));
        hashes.extend(writeup.includes.iter().map(|(path, sha256)| (path, Some(*sha256))));
    }
    let sides = hashes.into_iter().filter_map(|(path, hash)| {
        Some(((path.clone(), String::new()), Side { data: json!(hash?), words: hash?.short() }))
    });
    sides.collect()
}

/// The definitions of tables, and of those claims that `other` has too.
fn definitions(report: &Report, other: &Report) -> Named {
    let shared: HashSet<_> = other.by_claim().map(|all| &all[0].name).collect();
    let claims = report.by_claim().map(|all| &all[0]).filter(|c| shared.contains(&c.name));
    let keys = claims.flat_map(|claim| {
        let keys = claim.definition.keys().into_iter();
        keys.map(|(key, value)| ((claim.name.clone(), key.to_owned()), value.into()))
    });
    let tables = (report.tables.iter())
        .map(|(name, sql)| ((format!("tables.{name}"), "sql".into()), on_one_line(sql).into()));
    keys.chain(tables).collect()
}

fn deviations(report: &Report) -> Named {
    let all = report.registration.iter().flat_map(|registration| &registration.deviations);
    all.map(|(key, reason)| ((key.clone(), String::new()), reason.clone().into())).collect()
}

fn result(claim: &Claim) -> Side {
    let Claim { status, value, interval, se, rows, .. } = claim;
    let data =
        json!({ "status": status, "value": value, "interval": interval, "se": se, "rows": rows });
    Side { data, words: format!("{} ({status})", claim.result()).trim_start().into() }
}

/// A result with all its digits and its rows, for when the short forms are the same.
fn in_full(claim: &Claim) -> String {
    let Json::Object(fields) = result(claim).data else { return String::new() };
    let fields = fields.iter().filter(|(key, value)| *key != "status" && !value.is_null());
    fields.map(|(key, value)| format!("{key} {value}")).collect::<Vec<_>>().join(", ")
}
