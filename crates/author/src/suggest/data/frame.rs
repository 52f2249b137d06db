//! One table, sorted into dimensions, which make groups, and measures, which are summarised.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::dimension::{Dimension, NO_LEVEL};
use super::fact::{Fact, Stat};
use super::index::Index;
use super::metrics::{large_sample_errors, measures_in, ratios};
use super::pool::Pool;
use super::scope::{Level, Scope};
use super::summary::Summary;
use crate::suggest::draft::Source;
use crate::suggest::words::{Lexicon, Vocabulary, is_among};
use retally_base::column::{Column, Data};
use retally_base::table::Table;
use retally_base::value::Scalar;
use retally_sql as sql;
use retally_stats as stats;

/// The measure that stands for the rows themselves, as in `count(*)`.
pub const ROWS: u16 = 0;

const MOST_DIMENSIONS: usize = 40;
const MOST_MEASURES: usize = 600;
/// More levels than this are items, which words are too slow to find.
const MOST_WORDED: usize = 300;
/// Of a larger table, fewer measures are searched.
const MOST_CELLS: usize = 20_000_000;
/// What write-ups call the columns of a model's results.
const MODEL_WORDS: [(&str, &[&str]); 14] = [
    ("estimate", &["b", "β", "beta", "coef", "coefficient", "effect"]),
    ("se", &["std error", "std err", "standard error", "s e"]),
    ("statistic", &["t", "z", "w", "t value", "z value"]),
    ("p", &["p value"]),
    ("n", &["observations", "obs", "num obs", "sample size"]),
    ("r2", &["r squared", "r square"]),
    ("adj_r2", &["adjusted r2", "adjusted r squared", "adj r squared"]),
    ("low", &["lower", "ll"]),
    ("high", &["upper", "ul"]),
    ("loglik", &["log likelihood", "log lik"]),
    ("aic", &["akaike inf crit"]),
    ("bic", &["bayesian inf crit"]),
    ("sigma", &["residual std error", "rmse"]),
    ("ratio", &["or", "aor", "hr", "rr", "irr", "odds"]),
];

/// A table that has been read or computed, and how the contract would get it.
#[derive(Clone)]
pub struct Loaded {
    pub source: Source,
    pub table: Arc<Table>,
    /// The columns that come from its files' paths.
    pub path_columns: Vec<String>,
    /// How unlikely this way of getting it is, in bits.
    pub cost: f64,
}

pub struct Frame {
    pub loaded: Loaded,
    /// The likeliest to matter come first.
    pub dims: Vec<Dimension>,
    pub measures: Vec<Measure>,
    /// The measures' names, then each dimension's name and levels.
    pub lexicon: Lexicon,
    pub index: Index,
    /// A bit for each dimension that is new in it, if another frame has all its other groups.
    pub(super) new_dims: u64,
    /// The words and the SQL of each metric that is still to be computed.
    pub(super) metrics: Vec<(String, String)>,
    pub(super) pools: Mutex<Vec<Arc<Pool>>>,
    rows_by_scope: Mutex<foldhash::HashMap<Scope, Arc<[u32]>>>,
    summaries: Mutex<foldhash::HashMap<(Scope, u16), Option<Summary>>>,
}

pub struct Measure {
    pub name: String,
    pub sql: String,
    pub kind: MeasureKind,
    pub has_missing: bool,
    /// Whether it holds only 0 and 1.
    pub is_flag: bool,
    /// NaN where it is missing. Only columns and expressions have any.
    pub values: Vec<f64>,
}

pub enum MeasureKind {
    Rows,
    Column,
    Expression,
    Indicator(Level),
    Distinct(u8),
    /// An aggregate of several columns, with its value for each scope that was computed.
    Metric(HashMap<Scope, f64>),
}

impl Frame {
    /// It has no index yet.
    pub fn new(loaded: Loaded, vocabulary: &Vocabulary) -> Self {
        let (mut dims, mut measures) = (Vec::new(), Vec::new());
        for (name, column) in loaded.columns() {
            let is_path = loaded.path_columns.iter().any(|own| own == name);
            let is_structural = is_path || name.starts_with("_key") || name == "_file";
            if name == "_file" && !loaded.path_columns.is_empty() {
                continue;
            }
            let own = if is_structural { Vec::new() } else { measures_in(name, column) };
            let is_text = matches!(column.data, Data::Text { .. });
            // Text that spells results picks no group.
            if is_structural || if is_text { own.is_empty() } else { !loaded.is_model() } {
                dims.extend(Dimension::of(name, column, is_structural, vocabulary));
            }
            measures.extend(own);
        }
        if !loaded.is_model() {
            super::quotients::unround_quotients(&mut measures);
        }
        let large = loaded.is_instrumented().then(|| large_sample_errors(&loaded.table)).flatten();
        measures.extend(large.map(|(sql, values)| Measure {
            values,
            ..Measure::bare("se", sql.into(), MeasureKind::Expression)
        }));
        measures.extend(ratios(&loaded, &measures));
        dims.sort_by(|a, b| b.interest.total_cmp(&a.interest));
        dims.truncate(MOST_DIMENSIONS);
        let room = (MOST_CELLS / loaded.table.rows.max(1)).clamp(8, MOST_MEASURES);
        if measures.len() > room {
            measures.sort_by_cached_key(|it| (-100.0 * vocabulary.usage(&it.name)) as i32);
            measures.truncate(room);
        }
        measures.insert(0, Measure::bare("rows", "*".into(), MeasureKind::Rows));
        for (dim, dimension) in (0..).zip(&dims).filter(|(_, it)| !it.is_structural).take(24) {
            measures.extend(dimension.measures(dim, loaded.table.rows));
        }
        let (lexicon, index, metrics, pools, rows_by_scope, summaries) = Default::default();
        let frame = Self {
            loaded,
            dims,
            measures,
            lexicon,
            index,
            new_dims: 0,
            metrics,
            pools,
            rows_by_scope,
            summaries,
        };
        Self { metrics: super::metrics::formulas(&frame, vocabulary), ..frame }
    }

    /// Only groups that these columns make will be indexed, if there are any.
    pub fn only_by(self, columns: &[String]) -> Self {
        let own = self.dims.iter().enumerate().filter(|(_, it)| columns.contains(&it.name));
        Self { new_dims: own.map(|(dim, _)| 1 << dim).sum(), ..self }
    }

    /// Once all measures are there.
    pub(super) fn name_everything(&mut self) {
        for Measure { name, .. } in &self.measures {
            let synonyms =
                MODEL_WORDS.iter().find(|(own, _)| own == name && self.loaded.is_model());
            let id = self.lexicon.add(name);
            synonyms
                .iter()
                .flat_map(|it| it.1)
                .for_each(|synonym| self.lexicon.add_synonym(id, synonym));
        }
        for dimension in &mut self.dims {
            dimension.lexicon_id = self.lexicon.add(&dimension.name);
            for name in dimension.levels.iter().map(|level| dimension.spoken(level)) {
                match dimension.levels.len() <= MOST_WORDED {
                    true => _ = self.lexicon.add(&name),
                    false => self.lexicon.add_item(&name),
                }
            }
        }
    }

    pub fn dim(&self, dim: u8) -> &Dimension {
        &self.dims[usize::from(dim)]
    }

    pub fn measure(&self, measure: u16) -> &Measure {
        &self.measures[usize::from(measure)]
    }

    pub fn level(&self, level: Level) -> &Scalar {
        &self.dim(level.dim).levels[usize::from(level.code)]
    }

    pub fn rows(&self, scope: &Scope) -> Arc<[u32]> {
        if let Some(rows) = self.rows_by_scope.lock().expect("no thread panics").get(scope) {
            return rows.clone();
        }
        let own = |level: &Level| &self.dim(level.dim).rows[usize::from(level.code)];
        let has_all = |row: &u32| {
            scope.levels().iter().all(|it| self.dim(it.dim).codes[*row as usize] == it.code)
        };
        let rows: Arc<[u32]> = match scope.levels().iter().map(own).min_by_key(|it| it.len()) {
            Some(fewest) => fewest.iter().copied().filter(has_all).collect(),
            None => (0..self.loaded.table.rows as u32).collect(),
        };
        self.rows_by_scope.lock().expect("no thread panics").insert(*scope, rows.clone());
        rows
    }

    /// NaN if it is missing.
    #[inline]
    pub fn cell(&self, measure: &Measure, row: u32) -> f64 {
        let code = |dim| Some(self.dim(dim).codes[row as usize]).filter(|&code| code != NO_LEVEL);
        match measure.kind {
            MeasureKind::Column | MeasureKind::Expression => measure.values[row as usize],
            MeasureKind::Rows => 1.0,
            MeasureKind::Indicator(it) => {
                code(it.dim).map_or(f64::NAN, |code| f64::from(code == it.code))
            }
            MeasureKind::Distinct(dim) => code(dim).map_or(f64::NAN, f64::from),
            MeasureKind::Metric(_) => f64::NAN,
        }
    }

    /// A measure's values on these rows, less those that are missing.
    pub fn values(&self, measure: u16, rows: &[u32]) -> Vec<f64> {
        let measure = self.measure(measure);
        rows.iter().map(|&row| self.cell(measure, row)).filter(|it| !it.is_nan()).collect()
    }

    pub(super) fn summary(&self, scope: &Scope, measure: u16) -> Option<Summary> {
        let summaries = || self.summaries.lock().expect("no thread panics");
        if let Some(known) = summaries().get(&(*scope, measure)) {
            return *known;
        }
        let summary = Summary::thorough(&mut self.values(measure, &self.rows(scope)));
        summaries().insert((*scope, measure), summary);
        summary
    }

    pub fn value(&self, fact @ Fact { scope, measure, stat }: &Fact) -> Option<f64> {
        match (&self.measure(*measure).kind, stat) {
            (_, Stat::Pooled(_)) => self.pool(fact)?.value(self),
            (MeasureKind::Metric(values), Stat::Only) => values.get(scope).copied(),
            (MeasureKind::Rows, Stat::Count) => {
                Some(self.rows(scope).len() as f64).filter(|&count| count > 0.0)
            }
            (MeasureKind::Distinct(_), Stat::Distinct) => {
                self.distinct(*measure, &self.rows(scope))
            }
            (MeasureKind::Metric(_) | MeasureKind::Rows | MeasureKind::Distinct(_), _) => None,
            (_, Stat::Only) => match *self.rows(scope) {
                [row] => Some(self.cell(self.measure(*measure), row)).filter(|it| it.is_finite()),
                _ => None,
            },
            _ if stat.partner().is_some() => self.of_pair(*measure, *stat, &self.rows(scope)),
            _ => self.summary(scope, *measure)?.get(*stat),
        }
    }

    pub(super) fn distinct(&self, measure: u16, rows: &[u32]) -> Option<f64> {
        let mut codes: Vec<u16> = self.values(measure, rows).iter().map(|&it| it as u16).collect();
        codes.sort_unstable();
        codes.dedup();
        (!codes.is_empty()).then_some(codes.len() as f64)
    }

    /// On the rows where both are present, as under `missing = "drop"`.
    pub fn of_pair(&self, measure: u16, stat: Stat, rows: &[u32]) -> Option<f64> {
        let (own, other) = (self.measure(measure), self.measure(stat.partner()?));
        let pairs = rows.iter().map(|&row| (self.cell(own, row), self.cell(other, row)));
        let (x, y): (Vec<f64>, Vec<f64>) =
            pairs.filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
        let count = Some(x.len()).filter(|&count| count > 3)?;
        match stat {
            Stat::Pearson(_) => stats::pearson(x, y).observed(count),
            Stat::Spearman(_) => {
                stats::Statistic::other(stats::Spearman::new(&x, &y)).observed(count)
            }
            _ => stats::roc_auc(&y.iter().map(|&label| label == 1.0).collect::<Vec<_>>(), &x),
        }
    }

    /// Whether a fact only repeats the value that picks its rows.
    pub fn is_circular(&self, fact: &Fact) -> bool {
        let measure = self.measure(fact.measure);
        match measure.kind {
            MeasureKind::Indicator(level) => fact.scope.level_of(level.dim).is_some(),
            _ => {
                measure.is_numeric()
                    && fact.scope.levels().iter().any(|it| self.dim(it.dim).name == measure.name)
            }
        }
    }

    /// Whether a fact counts rows, which many facts of one table do alike.
    pub fn is_count(&self, fact: &Fact) -> bool {
        let is_size = || ["n", "clusters", "df"].contains(&&*self.measure(fact.measure).name);
        fact.stat == Stat::Count || (self.loaded.is_model() && is_size())
    }

    /// Whether a measure of a model's results is about the whole fit, and not about one term.
    pub fn is_about_the_fit(&self, measure: u16) -> bool {
        let is_per_term = self.loaded.source.relation.starts_with("anova.");
        let names = "n clusters events r2 adj_r2 sigma f loglik deviance aic bic";
        !is_per_term && is_among(&self.measure(measure).name, names)
    }

    /// Whether some row of a scope has this value, in any dimension.
    pub fn has_level_in(&self, scope: &Scope, level: &Scalar) -> bool {
        let rows = self.rows(scope);
        self.dims.iter().any(|dim| {
            rows.iter()
                .any(|&row| dim.levels.get(usize::from(dim.codes[row as usize])) == Some(level))
        })
    }

    /// Whether both are read or computed from the same files.
    pub fn has_files_of(&self, other: &Frame) -> bool {
        self.loaded.files().is_some() && self.loaded.files() == other.loaded.files()
    }

    /// Whether it is a small table in the same files as a much larger one.
    pub fn summarises(&self, other: &Frame) -> bool {
        self.has_files_of(other) && 4 * self.loaded.table.rows <= other.loaded.table.rows
    }

    /// Whether a fact is worked out from several rows, and not merely copied from one.
    pub fn is_recomputed(&self, fact: &Fact) -> bool {
        let is_metric = matches!(self.measure(fact.measure).kind, MeasureKind::Metric(_));
        // The middle or the end of a few rows is just one of them.
        let is_picked = matches!(fact.stat, Stat::Median | Stat::Min | Stat::Max);
        let fewest = if is_picked { 8 } else { 2 };
        // A join repeats a summary in each row that it is about.
        let is_repeated = || {
            let is_amount =
                !self.measure(fact.measure).is_flag && self.measure(fact.measure).is_numeric();
            let (rows, measure) = (self.rows(&fact.scope), self.measure(fact.measure));
            let mut values =
                rows.iter().map(|&row| self.cell(measure, row)).filter(|it| !it.is_nan());
            is_amount
                && (is_picked || fact.stat == Stat::Mean)
                && values.next().is_some_and(|first| values.all(|it| it == first))
        };
        is_metric
            || (fact.stat != Stat::Only && self.rows(&fact.scope).len() >= fewest && !is_repeated())
    }
}

impl Loaded {
    /// The columns that can be used, in order.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &Column)> {
        let names = self.table.names.iter().filter(|name| *name != "_row");
        names.filter_map(|name| {
            Some((name.as_str(), &**self.table.columns.get(&sql::key(name))?.as_ref().ok()?))
        })
    }

    /// The path and the pattern of the input that it rests on, unless the contract has that already.
    pub fn files(&self) -> Option<(&str, Option<&str>)> {
        self.source.section.as_ref()?.files()
    }

    /// The folder of its file, or that in which its pattern applies.
    pub fn folder(&self) -> Option<&str> {
        Some(match self.files()? {
            (folder, Some(_)) => folder,
            (path, None) => path.rsplit_once('/').map_or(".", |it| it.0),
        })
    }

    /// Whether it holds a model's results.
    pub fn is_model(&self) -> bool {
        self.source.relation.contains('.')
    }

    /// Whether it holds the results of a model that was guessed to have an instrument.
    fn is_instrumented(&self) -> bool {
        let mut keys = self.source.section.iter().flat_map(|it| &it.keys);
        keys.any(|(key, value)| key == "formula" && value.matches('~').count() > 1)
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.table.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }
}

impl Measure {
    pub(super) fn bare(name: &str, sql: String, kind: MeasureKind) -> Self {
        let is_flag = matches!(kind, MeasureKind::Indicator(_));
        Self { name: name.into(), sql, kind, has_missing: false, is_flag, values: Vec::new() }
    }

    /// Whether it has a number in each row, to be summarised.
    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, MeasureKind::Column | MeasureKind::Expression)
    }
}
