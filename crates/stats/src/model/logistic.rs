//! Logistic regression with an intercept and no penalty, by Newton's method.

use nalgebra::DVector;
use rayon::prelude::*;

use super::design::{Design, Estimate, Triangle};
use super::expansion::Expansion;
use super::newton::{CONVERGED_STEP, MAX_STEPS, damping, logistic, surprisal};
use super::{all_but, select_values};
use crate::{Clusters, FEW_CLUSTERS, Model, NoFit, sum};

/// Past these log odds a row is as good as certain, and says nothing about a coefficient.
const CERTAIN: f64 = 25.0;

/// A logistic regression with an intercept.
pub struct Logistic {
    design: Design,
    /// 1 for a label of 1, and −1 for a label of 0.
    signs: DVector<f64>,
}

impl Logistic {
    pub fn new(labels: &[bool], predictors: Vec<Vec<f64>>) -> Self {
        let signs = labels.iter().map(|&label| if label { 1.0 } else { -1.0 });
        let signs = DVector::from_iterator(labels.len(), signs);
        Self { design: Design::new(labels.len(), predictors), signs }
    }

    fn solve(&self, counts: &[u32]) -> Result<(DVector<f64>, Triangle), NoFit> {
        let mut coefficients = DVector::zeros(self.design.width());
        let outcome = self.maximize(counts, &mut coefficients);
        if self.is_separated(counts, &coefficients) {
            return Err(NoFit::Separated);
        }
        Ok((coefficients, outcome?))
    }

    /// Each row's log odds of its own label.
    fn margins(&self, coefficients: &DVector<f64>) -> DVector<f64> {
        (&self.design.matrix * coefficients).component_mul(&self.signs)
    }

    /// Moves the coefficients to the maximum, and gives the information there.
    fn maximize(&self, counts: &[u32], coefficients: &mut DVector<f64>) -> Result<Triangle, NoFit> {
        let mut is_settled = false;
        for _ in 0..MAX_STEPS {
            let margins = self.margins(coefficients);
            let rows = || margins.iter().zip(counts).map(|(&margin, &n)| (margin, f64::from(n)));
            let weights: Vec<f64> = rows().map(|(m, n)| n * logistic(m) * logistic(-m)).collect();
            let (information, _) = self.design.decompose(&weights, None)?;
            if is_settled {
                return Ok(information);
            }
            let errors = rows().zip(&self.signs).map(|((m, n), sign)| sign * n * logistic(-m));
            let errors: Vec<f64> = errors.collect();
            let columns = self.design.matrix.as_slice().chunks(errors.len());
            let slopes = columns.map(|x| sum(x.iter().zip(&errors).map(|(x, error)| x * error)));
            let gradient = DVector::from_iterator(coefficients.len(), slopes);
            let step = information.solve(&information.whiten(&gradient));
            let moves = self.margins(&step);
            let moved = || rows().zip(&moves).filter(|((_, count), _)| *count > 0.0);
            is_settled = moved().all(|((m, _), by)| by.abs() <= CONVERGED_STEP * (1.0 + m.abs()));
            let loss = |share: f64| sum(moved().map(|((m, n), by)| n * surprisal(m + share * by)));
            *coefficients += step * damping(loss).ok_or(NoFit::NoConvergence)?;
        }
        Err(NoFit::NoConvergence)
    }

    /// Whether some combination of coefficients rests only on rows that are as good as certain.
    /// The likelihood then rises for ever along it, or too slowly for a float to tell.
    fn is_separated(&self, counts: &[u32], coefficients: &DVector<f64>) -> bool {
        let margins = self.margins(coefficients);
        let doubtful = |(&margin, &n): (&f64, &u32)| f64::from(n) * f64::from(margin < CERTAIN);
        let weights: Vec<f64> = margins.iter().zip(counts).map(doubtful).collect();
        margins.max() >= CERTAIN && self.design.decompose(&weights, None).is_err()
    }
}

impl Model for Logistic {
    fn fit(&self, counts: &[u32]) -> Result<Vec<Option<f64>>, NoFit> {
        let (coefficients, information) = self.solve(counts)?;
        let value = |estimate| match estimate {
            Estimate::RSquared => None,
            Estimate::Coefficient(i) => Some(self.design.contrast(i).dot(&coefficients)),
            Estimate::StandardError(i) => Some(information.whiten(&self.design.contrast(i)).norm()),
        };
        Ok(self.design.estimates().map(value).collect())
    }

    fn jackknife(&self, indices: &[usize], clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let rows = Some(self.signs.len()).filter(|&rows| rows > FEW_CLUSTERS)?;
        let (coefficients, triangle) = self.solve(&vec![1; rows]).ok()?;
        let mut directions = self.design.matrix.transpose();
        for (mut direction, sign) in directions.column_iter_mut().zip(&self.signs) {
            direction.copy_from(&triangle.whiten(&(&direction * *sign)));
        }
        let expansion = Expansion::new(directions, self.margins(&coefficients))?;
        let contrasts = self.design.contrasts(&triangle);
        let without = |absent: &&[u32]| {
            let Some((step, information)) = expansion.without(absent) else {
                return select_values(self.fit(&all_but(rows, absent)), indices);
            };
            let value = |&index: &usize| match Estimate::at(index) {
                Estimate::RSquared => None,
                Estimate::Coefficient(i) => {
                    Some(self.design.contrast(i).dot(&coefficients) + contrasts[i].dot(&step))
                }
                Estimate::StandardError(i) => {
                    Some(contrasts[i].dot(&information.solve(&contrasts[i])).sqrt())
                }
            };
            indices.iter().map(value).collect()
        };
        Some(clusters.par_iter().flat_map_iter(without).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Synthetic: evenly spread shares, one skewed predictor, and one outlier in it.
    #[test]
    fn the_jackknife_agrees_with_refitting() {
        let rows = FEW_CLUSTERS + 1;
        let shares = |step: f64| (0..rows).map(move |row| (row as f64 * step.sqrt()).fract());
        let mut skewed: Vec<f64> = shares(2.0).map(|share| -libm::log1p(-share)).collect();
        skewed[7] = 40.0;
        let even: Vec<f64> = shares(3.0).collect();
        let label = |(row, share): (usize, f64)| share < logistic(skewed[row] / 4.0 - even[row]);
        let mut labels: Vec<bool> = shares(5.0).enumerate().map(label).collect();
        labels[7] = false;
        let model = Logistic::new(&labels, vec![skewed, even]);

        let indices: Vec<usize> = (1..=6).collect();
        let clusters: [&[u32]; 5] = [&[0], &[7], &[900], &[3, 4], &[10, 20, 30, 40, 50]];
        let whole = select_values(model.fit(&vec![1; rows]), &indices);
        let found = model.jackknife(&indices, &clusters).unwrap();
        for (absent, found) in clusters.iter().zip(found.chunks(indices.len())) {
            let refitted = select_values(model.fit(&all_but(rows, absent)), &indices);
            // Only the outlier moves the fit so far that it is refitted.
            assert_eq!(found == refitted, absent == &[7], "{absent:?}");
            for ((found, refitted), whole) in found.iter().zip(refitted).zip(&whole) {
                let [found, refitted, whole] = [*found, refitted, *whole].map(Option::unwrap);
                // BCa uses the change, so that is what must be right.
                let allowed = 1e-8 * (refitted - whole).abs();
                assert!((found - refitted).abs() <= allowed, "{absent:?}: {found}, {refitted}");
            }
        }
    }
}
