//! Tries each test that has a report's degrees of freedom, and keeps those that print as it.

use libm::exp2;

use super::Guess;
use super::report::{Kind, Report};
use crate::suggest::Knowledge;
use crate::suggest::data::{Stat, identifier};
use crate::suggest::draft::{key, string};
use crate::suggest::models::analysis::variable;
use crate::suggest::models::least_squares::{Control, Design};
use crate::suggest::models::variables::{Rows, Study};
use crate::suggest::page::{Page, Slot};
use crate::suggest::prior::Prior;
use retally_stats::{mean, variance};

const MOST_GROUPS: usize = 8;
const MOST_COLUMNS: usize = 60;

struct Screen<'a> {
    study: &'a Study<'a>,
    prior: &'a Prior<'a>,
    statistic: &'a Slot,
    df: Vec<&'a Slot>,
    sample: usize,
    /// The weight of the sample in hand, and of all that has been tried.
    weight: f64,
    total: f64,
    guesses: Vec<Guess>,
}

pub fn guesses(
    study: &Study,
    prior: &Prior,
    report: &Report,
    page: &Page,
    known: &Knowledge,
) -> Vec<Guess> {
    let (statistic, df) =
        (&page.slots[report.statistic], report.df.iter().map(|&it| &page.slots[it]).collect());
    let mut screen = Screen {
        study,
        prior,
        statistic,
        df,
        sample: 0,
        weight: 1.0,
        total: 0.0,
        guesses: Vec::new(),
    };
    let frame = study.frame();
    let groups: Vec<u8> = (0..)
        .zip(&frame.dims)
        .filter(|it| it.1.levels.len() <= MOST_GROUPS)
        .map(|it| it.0)
        .take(if report.kind == Kind::Kruskal { 24 } else { 10 })
        .collect();
    let size = report.size(page).unwrap_or(0.0);
    for (place, sample) in
        study.samples.iter().enumerate().filter(|it| it.1.rows.count() as f64 >= size)
    {
        let is_usual =
            |level| known.habits.uses_level(study.id, level) || prior.level_mention(level) > 3.0;
        (screen.sample, screen.weight) = match sample.level {
            _ if place == 0 => (place, 1.0),
            Some(level) if is_usual(level) => (place, 1.0),
            // The files of one folder are seldom pooled.
            Some(level) if frame.dim(level.dim).is_structural => (place, 0.3),
            Some(_) if !report.df.is_empty() || report.pairs(page).is_some() => (place, 0.05),
            _ => continue,
        };
        if report.kind.is_correlation() {
            screen.correlations(report.kind, &sample.rows, report.pairs(page));
            continue;
        }
        for &group in &groups {
            let dimension = frame.dim(group);
            let rows = sample.rows.and(&Rows::of(dimension.codes.len(), |row| {
                usize::from(dimension.codes[row]) < MOST_GROUPS
            }));
            match report.kind {
                Kind::ChiSquare => groups
                    .iter()
                    .filter(|&&it| it > group)
                    .for_each(|&it| screen.counts(&rows, group, it)),
                Kind::Kruskal => {
                    screen.columns().into_iter().for_each(|y| screen.ranks(&rows, y, group))
                }
                Kind::F => screen
                    .columns()
                    .into_iter()
                    .for_each(|y| screen.variances(&rows, y, group, &groups)),
                kind => screen
                    .columns()
                    .into_iter()
                    .for_each(|y| screen.two_groups(kind, &rows, y, group)),
            }
        }
        if report.kind == Kind::T {
            screen.columns().into_iter().for_each(|y| screen.pairs(&sample.rows, y));
        }
    }
    let total = screen.total;
    screen
        .guesses
        .into_iter()
        .map(|guess| Guess { weight: guess.weight / total, ..guess })
        .collect()
}

/// How many of some sorted values are less than `x`, with half of those that equal it.
fn below(sorted: &[f64], x: f64) -> f64 {
    (sorted.partition_point(|&it| it < x) + sorted.partition_point(|&it| it <= x)) as f64 / 2.0
}

impl Screen<'_> {
    fn columns(&self) -> Vec<u16> {
        self.study.columns().take(MOST_COLUMNS).collect()
    }

    fn name(&self, measure: u16) -> String {
        variable(self.study.frame(), measure)
    }

    /// A dimension as a formula's factor.
    fn factor(&self, dim: u8) -> String {
        let (dimension, column) =
            (self.study.frame().dim(dim), identifier(&self.study.frame().dim(dim).name));
        match (dimension.is_numeric() && dimension.levels.len() > 2, column == dimension.name) {
            (true, _) => format!("factor({column})"),
            (false, true) => column,
            (false, false) => format!("I({column})"),
        }
    }

    fn named(&self, measure: u16) -> f64 {
        exp2(self.prior.measure_mention(measure).min(5.0))
    }

    /// `score_pre` goes with `score_post`.
    fn kinship(&self, one: u16, other: u16) -> f64 {
        let [one, other] = [one, other].map(|it| self.study.frame().lexicon.words_of(it.into()));
        let shared = one.iter().filter(|word| other.contains(word)).count();
        if shared > 0 && shared + 1 >= one.len().max(other.len()) { 1.0 } else { 0.03 }
    }

    /// Counts a test as tried. `describe` gives its method, formula and term.
    fn offer(
        &mut self,
        weight: f64,
        value: f64,
        subject: &str,
        describe: impl FnOnce(&Self) -> (Option<&'static str>, String, Option<String>),
    ) -> Option<&mut Guess> {
        self.total += weight * self.weight;
        let (method, formula, term) =
            (self.statistic.fits(value) || self.statistic.fits(-value)).then(|| describe(self))?;
        let subject = format!("{subject} {}", method.unwrap_or("anova"));
        let option = term.as_ref().map(|_| ("anova", "2".into()));
        Some(self.guesses.push_mut(Guess {
            weight: weight * self.weight,
            sample: self.sample,
            method,
            formula,
            term,
            option,
            subject,
        }))
    }

    fn two_groups(&mut self, kind: Kind, rows: &Rows, y: u16, group: u8) {
        let (frame, rows) = (self.study.frame(), rows.and(self.study.present(y)));
        let count = rows.count() as f64;
        let is_too_few = self
            .df
            .first()
            .is_some_and(|df| df.value > count - 1.5 || df.half() == 0.5 && df.value < count / 2.0);
        if is_too_few
            || frame.dim(group).name == frame.measure(y).name
            || !self.study.work.take(count as usize)
        {
            return;
        }
        let mut sides: [Vec<f64>; MOST_GROUPS] = Default::default();
        rows.iter().for_each(|row| {
            sides[usize::from(frame.dim(group).codes[row as usize])]
                .push(frame.cell(frame.measure(y), row))
        });
        let mut sides: Vec<_> =
            sides.into_iter().zip(&frame.dim(group).levels).filter(|it| it.0.len() > 1).collect();
        sides.sort_by(|a, b| a.1.value().order(&b.1.value()));
        let [(a, _), (b, second)] = &sides[..] else { return };
        let (m, n, subject) = (a.len() as f64, b.len() as f64, &frame.measure(y).name);
        let formula = |method| {
            move |own: &Self| {
                (Some(method), format!("{} ~ {}", own.name(y), own.factor(group)), None)
            }
        };
        if kind == Kind::RankSum {
            let mut sorted = b.clone();
            sorted.sort_by(f64::total_cmp);
            let wins: f64 = a.iter().map(|&x| below(&sorted, x)).sum();
            let value = if self.statistic.fits(wins) { wins } else { m * n - wins };
            let level = second.value().text().map_or(second.to_string(), string);
            let reference =
                ("reference", format!("{{ {} = {level} }}", key(&frame.dim(group).name)));
            let guess = self.offer(self.named(y), value, subject, formula("mann-whitney"));
            guess
                .into_iter()
                .filter(|_| value != wins)
                .for_each(|it| it.option = Some(reference.clone()));
            return;
        }
        let (gap, u, v) = (mean(a) - mean(b), variance(a) / m, variance(b) / n);
        if self.df[0].fits(m + n - 2.0) {
            let pooled = (u * m * (m - 1.0) + v * n * (n - 1.0)) / (m + n - 2.0);
            self.offer(
                self.named(y),
                gap / (pooled / m + pooled / n).sqrt(),
                subject,
                formula("student"),
            );
        }
        if self.df[0].fits((u + v) * (u + v) / (u * u / (m - 1.0) + v * v / (n - 1.0))) {
            self.offer(0.4 * self.named(y), gap / (u + v).sqrt(), subject, formula("welch"));
        }
    }

    /// Paired tests, and tests against 0.
    fn pairs(&mut self, rows: &Rows, y: u16) {
        let (frame, rows) = (self.study.frame(), rows.and(self.study.present(y)));
        for other in self.columns().into_iter().filter(|&other| other <= y) {
            let count = rows.shared(self.study.present(other));
            if !self.df[0].fits(count as f64 - 1.0) || count < 3 || !self.study.work.take(count) {
                continue;
            }
            let less = |row| if other == y { 0.0 } else { frame.cell(frame.measure(other), row) };
            let gaps: Vec<f64> = rows
                .iter()
                .map(|row| frame.cell(frame.measure(y), row) - less(row))
                .filter(|it| it.is_finite())
                .collect();
            let t = mean(&gaps) / (variance(&gaps) / count as f64).sqrt();
            let describe = |own: &Self| {
                let [y_sql, other_sql] = [y, other].map(|it| &frame.measure(it).sql);
                let left =
                    if other == y { own.name(y) } else { format!("I({y_sql} - {other_sql})") };
                (Some("one-sample"), format!("{left} ~ 1"), None)
            };
            self.offer(self.named(y) * self.kinship(y, other), t, &frame.measure(y).name, describe);
        }
    }

    /// Each two columns that have so many pairs, if the report says how many.
    fn correlations(&mut self, kind: Kind, rows: &Rows, pairs: Option<f64>) {
        let (study, frame, columns) = (self.study, self.study.frame(), self.columns());
        for (place, &y) in columns.iter().enumerate() {
            let rows = rows.and(study.present(y));
            for &x in &columns[..place] {
                let count = rows.shared(study.present(x));
                if pairs.is_some_and(|it| it != count as f64) || !study.work.take(4 * count) {
                    continue;
                }
                let (stat, method) = match kind {
                    Kind::Spearman => (Stat::Spearman(x), "spearman"),
                    _ => (Stat::Pearson(x), "pearson"),
                };
                let value = frame.of_pair(y, stat, &Vec::from_iter(rows.iter()));
                // A test may have either sign, but not a coefficient.
                let value = value.filter(|&it| self.statistic.fits(it)).unwrap_or(f64::NAN);
                let describe = |own: &Self| {
                    (Some(method), format!("~ {} + {}", own.name(x), own.name(y)), None)
                };
                self.offer(self.named(x) * self.named(y), value, &frame.measure(y).name, describe);
            }
        }
    }

    /// One factor, alone, after a covariate, or crossed with another.
    fn variances(&mut self, rows: &Rows, y: u16, group: u8, groups: &[u8]) {
        let (study, frame, rows) =
            (self.study, self.study.frame(), rows.and(self.study.present(y)));
        let (count, subject) = (rows.count() as f64, &frame.measure(y).name);
        let (between, within) = (self.df[0].value, self.df[1].value);
        if between >= frame.dim(group).levels.len() as f64
            || within + between >= count
            || *subject == frame.dim(group).name
        {
            return;
        }
        let f = |others: &[Control], is_logged| {
            let controls = [others, &[Control::Factor(group)]].concat();
            let design = Design { controls: &controls, is_logged, ..Design::new(&rows, y, &[]) };
            let full = study.fit(design).filter(|it| it.residual_df == within)?;
            let reduced = study
                .fit(Design { controls: others, ..design })
                .filter(|it| it.residual_df == within + between)?;
            Some((reduced.residual_squares / full.residual_squares - 1.0) * within / between)
        };
        let describe = |left: String, right: String| {
            move |own: &Self| {
                (None, format!("{left} ~ {right}{}", own.factor(group)), Some(own.factor(group)))
            }
        };
        if let Some(value) = (count == within + between + 1.0).then(|| f(&[], false)).flatten() {
            self.offer(self.named(y), value, subject, describe(self.name(y), String::new()));
        }
        for x in self
            .columns()
            .into_iter()
            .filter(|&x| x != y && rows.shared(study.present(x)) as f64 == within + between + 2.0)
        {
            let weight = 0.5 * self.named(y) * self.kinship(y, x);
            if let Some(value) = f(&[Control::Variable(x)], false) {
                self.offer(
                    weight,
                    value,
                    subject,
                    describe(self.name(y), format!("{} + ", self.name(x))),
                );
            }
            if let Some(value) =
                (self.kinship(y, x) == 1.0).then(|| f(&[Control::Variable(x)], true)).flatten()
            {
                let [y, x] = [y, x].map(|it| format!("ln({})", frame.measure(it).sql));
                self.offer(0.2 * weight, value, subject, describe(y, format!("{x} + ")));
            }
        }
        for &other in groups.iter().filter(|&&other| other != group && count - within <= 24.0) {
            if let Some(value) = f(&[Control::Factor(other)], false) {
                self.offer(
                    0.2 * self.named(y),
                    value,
                    subject,
                    describe(self.name(y), format!("{} + ", self.factor(other))),
                );
            }
        }
    }

    /// Kruskal and Wallis's H is the share of the ranks' variance that the groups explain, scaled.
    fn ranks(&mut self, rows: &Rows, y: u16, group: u8) {
        let (frame, rows) = (self.study.frame(), rows.and(self.study.present(y)));
        let (count, subject) = (rows.count() as f64, &frame.measure(y).name);
        if self.df[0].value != frame.dim(group).levels.len() as f64 - 1.0
            || !self.study.work.take(8 * count as usize)
        {
            return;
        }
        let mut sorted = frame.values(y, &Vec::from_iter(rows.iter()));
        sorted.sort_by(f64::total_cmp);
        let (mut groups, mut squares) = ([(0.0, 0.0); MOST_GROUPS], 0.0);
        for row in rows.iter() {
            let rank = below(&sorted, frame.cell(frame.measure(y), row)) - count / 2.0;
            let (sum, size) = &mut groups[usize::from(frame.dim(group).codes[row as usize])];
            (*sum, *size, squares) = (*sum + rank, *size + 1.0, squares + rank * rank);
        }
        let between: f64 = groups.iter().map(|(sum, size)| sum * sum / f64::max(*size, 1.0)).sum();
        let describe = |own: &Self| {
            (Some("kruskal"), format!("{} ~ {}", own.name(y), own.factor(group)), None)
        };
        self.offer(self.named(y), (count - 1.0) * between / squares, subject, describe);
    }

    fn counts(&mut self, rows: &Rows, one: u8, other: u8) {
        let [a, b] = [one, other].map(|dim| self.study.frame().dim(dim));
        let mut table = [[0.0; MOST_GROUPS]; MOST_GROUPS];
        for row in rows
            .iter()
            .map(|row| row as usize)
            .filter(|&row| usize::from(b.codes[row]) < MOST_GROUPS)
        {
            table[usize::from(a.codes[row])][usize::from(b.codes[row])] += 1.0;
        }
        let down = table.map(|row| row.iter().sum::<f64>());
        let across: [f64; MOST_GROUPS] =
            std::array::from_fn(|column| table.iter().map(|row| row[column]).sum());
        let free = |sums: &[f64]| sums.iter().filter(|&&sum| sum > 0.0).count() as f64 - 1.0;
        let (df, total) = (free(&down) * free(&across), down.iter().sum::<f64>());
        for correction in [0.0, 0.5]
            .into_iter()
            .take(if df == 1.0 { 2 } else { 1 })
            .filter(|_| self.df[0].value == df)
            .collect::<Vec<_>>()
        {
            let term = |cell: usize| {
                let (row, column) = (cell / MOST_GROUPS, cell % MOST_GROUPS);
                let expected = down[row] * across[column] / total;
                if expected > 0.0 {
                    ((table[row][column] - expected).abs() - correction).max(0.0).powi(2) / expected
                } else {
                    0.0
                }
            };
            let describe = |own: &Self| {
                (Some("chi-square"), format!("~ {} + {}", own.factor(one), own.factor(other)), None)
            };
            let guess = self.offer(
                1.0,
                (0..MOST_GROUPS * MOST_GROUPS).map(term).sum(),
                &format!("{} {}", a.name, b.name),
                describe,
            );
            guess
                .into_iter()
                .filter(|_| df == 1.0 && correction == 0.0)
                .for_each(|it| it.option = Some(("correct", "false".into())));
        }
    }
}
