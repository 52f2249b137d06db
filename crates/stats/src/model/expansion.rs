//! The logistic likelihood near its maximum, as a polynomial, so that a jackknife can refit
//! without reading the rows again.
//!
//! Coefficients are whitened: the information at the maximum is the identity, and a step is
//! counted in standard errors.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::newton::logistic;

/// The degree to which each row's weight is expanded in its log odds.
const DEGREE: usize = 4;
/// While no log odds moves further, the terms left out are under 10⁻⁹ of a weight.
const TRUSTED_MOVE: f64 = 0.03;
/// This many of the most extreme rows are kept exact. Otherwise one outlier would make the
/// polynomial untrustworthy for every step.
const EXACT_ROWS: usize = 32;
const MOST_CELLS: usize = 1 << 24;

pub struct Expansion {
    /// A column for each row: how a step moves the log odds of its own label.
    directions: DMatrix<f64>,
    margins: DVector<f64>,
    exact_rows: Vec<u32>,
    /// The length of the longest direction among the other rows.
    reach: f64,
    monomials: Vec<Monomial>,
    /// For the rows that are not kept exact: their gradient at the maximum, and each monomial's
    /// coefficient in their information matrix.
    gradient: DVector<f64>,
    information: DMatrix<f64>,
}

/// An earlier monomial times one more variable. The first is 1.
#[derive(Clone, Copy, Default)]
struct Monomial {
    parent: usize,
    variable: usize,
    degree: usize,
    /// The power of that variable.
    power: f64,
}

impl Expansion {
    /// `None` if there are so many predictors that refitting costs less.
    pub fn new(directions: DMatrix<f64>, margins: DVector<f64>) -> Option<Self> {
        let (width, rows) = directions.shape();
        let monomials = monomials(width, MOST_CELLS.min(100 * rows) / (width * width))?;
        let lengths: Vec<f64> = directions.column_iter().map(|column| column.norm()).collect();
        let mut others: Vec<u32> = (0..rows as u32).collect();
        others.sort_by(|&a, &b| lengths[a as usize].total_cmp(&lengths[b as usize]));
        let exact_rows = others.split_off(rows.checked_sub(EXACT_ROWS)?);
        let mut gradient = DVector::zeros(width);
        let mut information = DMatrix::zeros(width * width, monomials.len());
        for row in others.iter().map(|&row| row as usize) {
            let (direction, margin) = (directions.column(row), margins[row]);
            let derivatives = weight_derivatives(margin);
            let mut terms = powers(&monomials, |at| direction[at.variable] / at.power);
            terms.iter_mut().zip(&monomials).for_each(|(term, at)| *term *= derivatives[at.degree]);
            gradient.axpy(logistic(-margin), &direction, 1.0);
            information.ger(1.0, &direction.kronecker(&direction), &terms, 1.0);
        }
        let reach = lengths[*others.last()? as usize];
        Some(Self { directions, margins, exact_rows, reach, monomials, gradient, information })
    }

    /// The step to the maximum without some rows, and the information there. `None` if those rows
    /// matter too much for the polynomial to be trusted.
    pub fn without(&self, rows: &[u32]) -> Option<(DVector<f64>, Cholesky<f64, Dyn>)> {
        let width = self.gradient.len();
        let square = |terms: &DVector<f64>| {
            (&self.information * terms).reshape_generic(Dyn(width), Dyn(width))
        };
        let mut step = DVector::zeros(width);
        for _ in 0..8 {
            let mut terms = powers(&self.monomials, |at| step[at.variable]);
            let mut information = square(&terms);
            // The gradient falls by the mean information along the step.
            terms.iter_mut().zip(&self.monomials).for_each(|(t, at)| *t /= at.degree as f64 + 1.0);
            let mut gradient = &self.gradient - square(&terms) * &step;
            for (rows, sign) in [(&self.exact_rows[..], 1.0), (rows, -1.0)] {
                for &row in rows {
                    let direction = self.directions.column(row as usize);
                    let error = logistic(-self.margins[row as usize] - direction.dot(&step));
                    gradient.axpy(sign * error, &direction, 1.0);
                    information.ger(sign * error * (1.0 - error), &direction, &direction, 1.0);
                }
            }
            // With half the information gone in some direction, the labels may be separated.
            (&information - DMatrix::identity(width, width) / 2.0).cholesky()?;
            let information = information.cholesky()?;
            let further = information.solve(&gradient);
            step += &further;
            if step.norm() * self.reach > TRUSTED_MOVE {
                return None;
            } else if further.norm() <= 1e-11 {
                return Some((step, information));
            }
        }
        None
    }
}

/// Every product of up to [`DEGREE`] variables, unless there are over `most`.
fn monomials(variables: usize, most: usize) -> Option<Vec<Monomial>> {
    let (mut all, mut parent) = (vec![Monomial::default()], 0);
    while let Some(&last) = all.get(parent).filter(|last| last.degree < DEGREE) {
        all.extend((last.variable..variables).map(|variable| {
            let power = if variable == last.variable { last.power + 1.0 } else { 1.0 };
            Monomial { parent, variable, degree: last.degree + 1, power }
        }));
        if all.len() > most {
            return None;
        }
        parent += 1;
    }
    Some(all)
}

/// Each monomial's value, given its last factor.
fn powers(monomials: &[Monomial], factor: impl Fn(&Monomial) -> f64) -> DVector<f64> {
    let mut values = DVector::repeat(monomials.len(), 1.0);
    for (place, monomial) in monomials.iter().enumerate().skip(1) {
        values[place] = values[monomial.parent] * factor(monomial);
    }
    values
}

/// A row's weight p(1 − p), and its derivatives by the log odds.
fn weight_derivatives(margin: f64) -> [f64; DEGREE + 1] {
    let (p, q) = (logistic(margin), logistic(-margin));
    let (w, tilt) = (p * q, q - p);
    [1.0, tilt, 1.0 - 6.0 * w, tilt * (1.0 - 12.0 * w), 1.0 - 30.0 * w + 120.0 * w * w]
        .map(|factor| w * factor)
}
