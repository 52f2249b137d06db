//! A fact, split into what its row decides and what its line decides.

use super::view::Search;
use crate::suggest::data::{Fact, Level, Op, Quantity, Scope, Stat, Term, Versus};
use crate::suggest::prior::{Habits, Prior};
use crate::suggest::words::EXACT;

/// The weight of a line's being a variant of one particular neighbour.
const VARIANT: f64 = -1.5;

/// What the rows of a block decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    /// A bit for each dimension.
    pub dims: u64,
    pub has_measure: bool,
}

/// What one row decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub scope: Scope,
    pub measure: Option<u16>,
}

/// The rest of a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula {
    pub scope: Scope,
    pub measure: Option<u16>,
    pub stat: Stat,
}

/// What one line decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Series {
    pub formula: Formula,
    pub against: Option<(Op, Against)>,
    /// The bits of the factor, so that it can be hashed.
    scale: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Against {
    /// The same formula in one fixed row.
    Row(Key),
    /// The same formula in the row that has this level and is otherwise alike.
    Level(Level),
    /// Another formula in the same row.
    Formula(Formula),
}

impl Shape {
    pub fn split(self, fact: Fact) -> Option<(Key, Formula)> {
        let measure = |is_own: bool| is_own.then_some(fact.measure);
        let key = Key { scope: fact.scope.within(self.dims), measure: measure(self.has_measure) };
        let (scope, measure) = (fact.scope.within(!self.dims), measure(!self.has_measure));
        (key.scope.dims() == self.dims)
            .then_some((key, Formula { scope, measure, stat: fact.stat }))
    }
}

impl Formula {
    pub fn at(&self, key: &Key) -> Option<Fact> {
        let measure = self.measure.or(key.measure)?;
        Some(Fact { scope: key.scope.joined(&self.scope)?, measure, stat: self.stat })
    }
}

impl Series {
    pub fn new(formula: Formula, against: Option<(Op, Against)>, scale: f64) -> Self {
        Self { formula, against, scale: scale.to_bits() }
    }

    pub fn with_op(self, op: Op) -> Self {
        Self { against: self.against.map(|(_, other)| (op, other)), ..self }
    }

    pub fn scale(&self) -> f64 {
        f64::from_bits(self.scale)
    }
}

impl Search<'_> {
    pub fn term(&self, key: &Key, series: &Series) -> Option<Term> {
        let versus = match series.against {
            Some((op, Against::Row(row))) => {
                Some(Versus { op, other: series.formula.at(&row)?, is_baseline: true })
            }
            Some((op, Against::Level(level))) => {
                let other = series.formula.at(&Key { scope: key.scope.with(level)?, ..*key })?;
                Some(Versus { op, other, is_baseline: false })
            }
            Some((op, Against::Formula(other))) => {
                Some(Versus { op, other: other.at(key)?, is_baseline: false })
            }
            None => None,
        };
        let quantity = Quantity { fact: series.formula.at(key)?, versus };
        Some(Term { frame: self.id, quantity, scale: series.scale() })
    }

    pub fn value(&self, key: &Key, series: &Series) -> Option<f64> {
        self.term(key, series)?.value(self.frames)
    }

    /// The evidence that one figure gives for a value, in bits.
    pub fn gain(&self, slot: usize, value: Option<f64>) -> f64 {
        let slot = &self.page.slots[slot];
        match value {
            // Nobody prints a third as 0.
            Some(value)
                if slot.figure.half_unit == 0.5
                    && slot.figure.value.abs() <= 1.0
                    && !slot.is_bound()
                    && slot.size == 1.0
                    && value != slot.value =>
            {
                -3.5
            }
            Some(value) if slot.fits(value) => slot.bits - 0.1,
            Some(value) if slot.is_near(value) => -1.5,
            Some(_) => -3.5,
            None => -2.0,
        }
    }

    /// The prior of a key, given its row's headings. `None` if they spell another.
    pub fn key_weight(&self, row: usize, key: &Key) -> Option<f64> {
        let prior = self.row_prior(row);
        let levels: f64 = key.scope.levels().iter().map(|&level| prior.level(level)).sum();
        let measure = key.measure.map_or(0.0, |measure| prior.measure(measure, &Habits::default()));
        (!prior.contradicts((&key.scope, key.measure), EXACT)).then_some(levels + measure)
    }

    /// The prior of a series, given its line's headings and the series of the lines near it.
    /// `None` if the headings spell another.
    pub fn series_weight(
        &self,
        (line, shape): (usize, Shape),
        series: &Series,
        (habits, neighbours): (&Habits, &[Series]),
    ) -> Option<f64> {
        let (prior, Formula { scope, measure, stat }) = (self.line_prior(line), series.formula);
        let slot = &self.page.slots[self.view.lines[line].slots[0].1];
        let parts = Parts {
            measure: measure.map_or(0.0, |measure| prior.measure(measure, habits)),
            stat: prior.stat(stat, habits).max(series.against.map_or(f64::MIN, |_| -2.0))
                + stat.partner().map_or(0.0, |it| prior.measure(it, &Habits::default())),
            scale: prior.scale(slot, series.scale(), measure, habits),
            comparison: series.against.map_or(0.0, |(op, _)| libm::log2(prior.cues.op(op)) - 1.5),
        };
        let fresh = prior.scope(&scope, shape.dims, habits)
            + parts.measure
            + parts.stat
            + parts.scale
            + parts.comparison;
        let varied = neighbours.iter().map(|other| parts.as_variant(prior, series, other));
        // Under `correct`, the rows where that is 1 are better called its sum.
        let is_flag = |level: &Level| {
            self.frame().dim(level.dim).is_numeric()
                && self.frame().dim(level.dim).levels.len() == 2
        };
        let is_roundabout = stat == Stat::Count
            && prior.cues.stat(stat) < 0.3
            && scope.levels().iter().any(is_flag);
        // A second measure is a further choice, unless another line prints it.
        let is_printed = |other: u16| Some(other) == measure || habits.uses_measure(self.id, other);
        let second = match series.against {
            Some((_, Against::Formula(Formula { measure: Some(other), .. })))
                if !is_printed(other) =>
            {
                prior.measure(other, habits)
            }
            _ => 0.0,
        };
        let weight = varied.fold(fresh, f64::max) + second - 5.0 * f64::from(is_roundabout);
        (!prior.contradicts((&scope, measure), EXACT)).then_some(weight)
    }
}

/// The weight of each choice in a series, besides its scope.
struct Parts {
    measure: f64,
    stat: f64,
    scale: f64,
    comparison: f64,
}

impl Parts {
    /// The weight of a series as a neighbour's with a few changes. Only those are paid for, since
    /// the lines of one table mostly differ in one thing.
    fn as_variant(&self, prior: &Prior, series: &Series, neighbour: &Series) -> f64 {
        let (own, other) = (series.formula, neighbour.formula);
        let level = |&level: &Level| match other.scope.level_of(level.dim) {
            Some(same) if same == level => 0.0,
            Some(_) => prior.level(level) - 0.5,
            None if prior.level_mention(level) > 3.0 => prior.level(level) - 1.5,
            None => prior.level(level) - 6.0,
        };
        let dropped = (other.scope.dims() & !own.scope.dims()).count_ones();
        let op = |series: &Series| series.against.map(|(op, _)| op);
        let changes = [
            (own.measure != other.measure, self.measure - 0.5),
            (own.stat != other.stat, self.stat - 0.5),
            (series.scale != neighbour.scale, self.scale),
            (op(series) != op(neighbour), self.comparison - 0.5),
            (series.against != neighbour.against, -1.0),
        ];
        let changes: f64 = changes.iter().filter(|it| it.0).map(|it| it.1).sum();
        VARIANT + own.scope.levels().iter().map(level).sum::<f64>() - 2.5 * f64::from(dropped)
            + changes
    }
}
