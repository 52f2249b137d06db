//! Ordinary least squares with an intercept.

use nalgebra::DVector;
use rayon::prelude::*;

use super::design::{Design, Estimate, Triangle};
use super::{all_but, select_values};
use crate::summary::shift_to_median;
use crate::{Clusters, Model, NoFit, mean};

/// A linear regression with an intercept.
pub struct LeastSquares {
    design: Design,
    response: Vec<f64>,
    shift: f64,
}

struct Solution {
    triangle: Triangle,
    /// The coefficients of the columns once they are shifted to their medians.
    coefficients: DVector<f64>,
    squares: Squares,
}

#[derive(Clone, Copy)]
struct Squares {
    explained: f64,
    residual: f64,
    /// Explained and residual squares that add up to no more than this are rounding error.
    noise: f64,
    spare_rows: f64,
}

/// A row as the fit sees it once the earlier rows of its cluster have left.
struct Departure {
    /// Its whitened predictors, times the inverse of the cross products that are left.
    direction: DVector<f64>,
    /// One less its leverage.
    slack: f64,
    error: f64,
}

impl LeastSquares {
    pub fn new(mut response: Vec<f64>, predictors: Vec<Vec<f64>>) -> Self {
        let shift = shift_to_median(&mut response);
        Self { design: Design::new(response.len(), predictors), response, shift }
    }

    fn solve(&self, counts: &[u32]) -> Result<Solution, NoFit> {
        let weights: Vec<f64> = counts.iter().copied().map(f64::from).collect();
        let (triangle, rotated) = self.design.decompose(&weights, Some(&self.response))?;
        let width = self.design.width();
        let squares = Squares {
            explained: rotated.rows(1, width - 1).norm_squared(),
            residual: rotated[width] * rotated[width],
            noise: 1e-26 * rotated.norm_squared(),
            spare_rows: weights.iter().sum::<f64>() - width as f64,
        };
        let coefficients = triangle.solve(&rotated.rows(0, width).into_owned());
        Ok(Solution { triangle, coefficients, squares })
    }

    fn coefficient(&self, solution: &Solution, i: usize) -> f64 {
        self.design.contrast(i).dot(&solution.coefficients) + if i == 0 { self.shift } else { 0.0 }
    }

    /// Takes rows out one by one, by the Sherman–Morrison formula. `None` if it would cancel.
    fn depart(
        &self,
        whole: &Solution,
        mut centre: f64,
        rows: &[u32],
    ) -> Option<(Squares, Vec<Departure>)> {
        let (mut rest, mut gone) = (whole.squares, Vec::<Departure>::with_capacity(rows.len()));
        for row in rows.iter().map(|&row| row as usize) {
            let predictors = self.design.matrix.row(row).transpose();
            let whitened = whole.triangle.whiten(&predictors);
            let mut direction = whitened.clone();
            let mut error = self.response[row] - predictors.dot(&whole.coefficients);
            for earlier in &gone {
                let overlap = earlier.direction.dot(&whitened) / earlier.slack;
                direction.axpy(overlap, &earlier.direction, 1.0);
                error += overlap * earlier.error;
            }
            let (slack, left) = (1.0 - whitened.dot(&direction), self.response.len() - gone.len());
            let (lost, deviation) = (error * error / slack, self.response[row] - centre);
            rest.residual -= lost;
            rest.explained -= deviation * deviation * left as f64 / (left as f64 - 1.0) - lost;
            rest.spare_rows -= 1.0;
            centre -= deviation / (left as f64 - 1.0);
            gone.push(Departure { direction, slack, error });
        }
        let slack = gone.iter().fold(1.0, |all, row| all * row.slack.max(0.0));
        let is_exact = whole.squares.residual <= rest.noise;
        let cancels = slack < 0.01 || (rest.residual < 0.01 * whole.squares.residual && !is_exact);
        (!cancels).then_some((Squares { residual: rest.residual.max(0.0), ..rest }, gone))
    }
}

impl Squares {
    fn r_squared(self) -> Option<f64> {
        let total = self.explained + self.residual;
        (total > self.noise).then(|| self.explained / total)
    }

    fn standard_error(self, unscaled_variance: f64) -> Option<f64> {
        let variance = unscaled_variance * self.residual / self.spare_rows;
        (self.spare_rows > 0.0).then(|| variance.sqrt())
    }
}

impl Model for LeastSquares {
    fn fit(&self, counts: &[u32]) -> Result<Vec<Option<f64>>, NoFit> {
        let solution = self.solve(counts)?;
        let value = |estimate| match estimate {
            Estimate::RSquared => solution.squares.r_squared(),
            Estimate::Coefficient(i) => Some(self.coefficient(&solution, i)),
            Estimate::StandardError(i) => {
                let whitened = solution.triangle.whiten(&self.design.contrast(i));
                solution.squares.standard_error(whitened.norm_squared())
            }
        };
        Ok(self.design.estimates().map(value).collect())
    }

    fn jackknife(&self, indices: &[usize], clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let whole = self.solve(&vec![1; self.response.len()]).ok()?;
        let (centre, contrasts) = (mean(&self.response), self.design.contrasts(&whole.triangle));
        let without = |rows: &&[u32]| {
            let Some((rest, gone)) = self.depart(&whole, centre, rows) else {
                return select_values(self.fit(&all_but(self.response.len(), rows)), indices);
            };
            let pulls = |i: usize| {
                let contrast = &contrasts[i];
                gone.iter().map(move |row| (contrast.dot(&row.direction), row))
            };
            let value = |&index: &usize| match Estimate::at(index) {
                Estimate::RSquared => rest.r_squared(),
                Estimate::Coefficient(i) => {
                    let change = pulls(i).map(|(pull, row)| pull * row.error / row.slack);
                    Some(self.coefficient(&whole, i) - change.sum::<f64>())
                }
                Estimate::StandardError(i) => {
                    let change = pulls(i).map(|(pull, row)| pull * pull / row.slack);
                    rest.standard_error(contrasts[i].norm_squared() + change.sum::<f64>())
                }
            };
            indices.iter().map(value).collect()
        };
        Some(clusters.par_iter().flat_map_iter(without).collect())
    }
}
