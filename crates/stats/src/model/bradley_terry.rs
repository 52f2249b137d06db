//! Bradley–Terry log strengths by maximum likelihood, centred on zero.
//!
//! A fit reads the rows once, to tally each pair of players. Newton's method then runs on the
//! pairs, with conjugate gradients for its steps, so memory never grows with players squared.

use foldhash::HashMap;
use indexmap::IndexSet;
use nalgebra::DVector;
use rayon::prelude::*;

use super::newton::{CONVERGED_STEP, MAX_STEPS, damping, logistic, surprisal};
use super::select_values;
use crate::{Clusters, Model, NoFit, mean, sum};

/// A model of each player's strength, from the results of games between two.
pub struct BradleyTerry {
    players: usize,
    pairs: Vec<[usize; 2]>,
    /// The distinct rows: a pair, and what each of its players scored.
    outcomes: Vec<(usize, [f64; 2])>,
    outcome_of_row: Vec<u32>,
}

/// Two players who met, and the total that each scored against the other.
struct Meeting {
    players: [usize; 2],
    scores: [f64; 2],
}

impl BradleyTerry {
    /// Players are numbered from 0, and a score is `a`'s, from 0 to 1.
    pub fn new(a: &[u32], b: &[u32], scores: &[f64], players: usize) -> Self {
        let (mut pairs, mut outcomes) = (Vec::new(), Vec::new());
        let (mut known_pairs, mut known_outcomes) = (HashMap::default(), HashMap::default());
        let outcome_of = |((&a, &b), &score): ((&u32, &u32), &f64)| {
            let (players, scores) =
                if a < b { ([a, b], [score, 1.0 - score]) } else { ([b, a], [1.0 - score, score]) };
            *known_outcomes.entry((players, scores.map(f64::to_bits))).or_insert_with(|| {
                let pair = *known_pairs.entry(players).or_insert_with(|| {
                    pairs.push(players.map(|player| player as usize));
                    pairs.len() - 1
                });
                outcomes.push((pair, scores));
                outcomes.len() as u32 - 1
            })
        };
        let outcome_of_row = a.iter().zip(b).zip(scores).map(outcome_of).collect();
        Self { players, pairs, outcomes, outcome_of_row }
    }

    fn tally(&self, counts: &[u32]) -> Vec<u64> {
        let mut tally = vec![0; self.outcomes.len()];
        for (&outcome, &count) in self.outcome_of_row.iter().zip(counts) {
            tally[outcome as usize] += u64::from(count);
        }
        tally
    }

    fn fit_tally(&self, tally: &[u64]) -> Result<Vec<Option<f64>>, NoFit> {
        let unplayed = self.pairs.iter().map(|&players| Meeting { players, scores: [0.0; 2] });
        let mut meetings: Vec<Meeting> = unplayed.collect();
        let mut is_present = vec![false; self.players];
        for (&(pair, scores), &count) in self.outcomes.iter().zip(tally).filter(|(_, n)| **n > 0) {
            for side in [0, 1] {
                meetings[pair].scores[side] += count as f64 * scores[side];
                is_present[self.pairs[pair][side]] = true;
            }
        }
        // A game against oneself says nothing about strength.
        meetings.retain(|met| met.players[0] != met.players[1] && met.scores != [0.0; 2]);
        check_linked(&meetings, &is_present)?;
        let strengths = maximize(&meetings, self.players)?;
        let present = || strengths.iter().zip(&is_present).map(|(&s, &is)| is.then_some(s));
        let centre = mean(&present().flatten().collect::<Vec<_>>());
        Ok(present().map(|strength| Some(strength? - centre)).collect())
    }
}

impl Model for BradleyTerry {
    fn fit(&self, counts: &[u32]) -> Result<Vec<Option<f64>>, NoFit> {
        self.fit_tally(&self.tally(counts))
    }

    /// Clusters with equal rows give the same fit when left out, so each is fitted once, from the
    /// tallies.
    fn jackknife(&self, players: &[usize], clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let mut kinds = IndexSet::new();
        let kind_of = |rows: &&[u32]| {
            let mut outcomes =
                Vec::from_iter(rows.iter().map(|&at| self.outcome_of_row[at as usize]));
            outcomes.sort_unstable();
            kinds.insert_full(outcomes).0
        };
        let kind_of_cluster: Vec<usize> = clusters.iter().map(kind_of).collect();
        let whole = self.tally(&vec![1; self.outcome_of_row.len()]);
        let without = |kind: usize| {
            let mut tally = whole.clone();
            kinds[kind].iter().for_each(|&outcome| tally[outcome as usize] -= 1);
            select_values(self.fit_tally(&tally), players)
        };
        let fits: Vec<_> = (0..kinds.len()).into_par_iter().map(without).collect();
        Some(kind_of_cluster.iter().flat_map(|&kind| &fits[kind]).copied().collect())
    }
}

/// The maximum is finite only if a chain of "scored against" leads from anyone to anyone.
fn check_linked(meetings: &[Meeting], is_present: &[bool]) -> Result<(), NoFit> {
    let start = is_present.iter().position(|&is| is).ok_or(NoFit::Disconnected)?;
    let reaches_all = |leads_from: &dyn Fn(&Meeting, usize) -> bool| {
        let mut next = vec![Vec::new(); is_present.len()];
        for met in meetings {
            for side in [0, 1].into_iter().filter(|&side| leads_from(met, side)) {
                next[met.players[side]].push(met.players[1 - side]);
            }
        }
        let (mut is_reached, mut pending) = (vec![false; is_present.len()], vec![start]);
        while let Some(player) = pending.pop() {
            is_reached[player] = true;
            pending.append(&mut next[player]);
        }
        is_reached == is_present
    };
    let scored = |met: &Meeting, side: usize| met.scores[side] > 0.0;
    if reaches_all(&scored) && reaches_all(&|met, side| scored(met, 1 - side)) {
        return Ok(());
    }
    Err(if reaches_all(&|_, _| true) { NoFit::Unbeaten } else { NoFit::Disconnected })
}

impl Meeting {
    /// The first player's lead.
    fn gap(&self, strengths: &DVector<f64>) -> f64 {
        strengths[self.players[0]] - strengths[self.players[1]]
    }

    /// Adds to the first player's entry, and takes as much from the second's.
    fn transfer(&self, amount: f64, totals: &mut DVector<f64>) {
        totals[self.players[0]] += amount;
        totals[self.players[1]] -= amount;
    }
}

fn maximize(meetings: &[Meeting], players: usize) -> Result<DVector<f64>, NoFit> {
    let mut strengths = DVector::zeros(players);
    for _ in 0..MAX_STEPS {
        let mut gradient = DVector::zeros(players);
        let weigh = |met: &Meeting| {
            let (gap, [won, lost]) = (met.gap(&strengths), met.scores);
            let (win, loss) = (logistic(gap), logistic(-gap));
            met.transfer(won * loss - lost * win, &mut gradient);
            (won + lost) * win * loss
        };
        let weights: Vec<f64> = meetings.iter().map(weigh).collect();
        let step = newton_step(meetings, &weights, gradient);
        let longest = meetings.iter().map(|met| met.gap(&step).abs()).fold(0.0, f64::max);
        let loss = |share: f64| {
            sum(meetings.iter().map(|met| {
                let gap = met.gap(&strengths) + share * met.gap(&step);
                met.scores[0] * surprisal(gap) + met.scores[1] * surprisal(-gap)
            }))
        };
        // Over a short step the curvature changes too little for it to overshoot.
        let share = if longest < 0.5 { Some(1.0) } else { damping(loss) };
        strengths += &step * share.ok_or(NoFit::NoConvergence)?;
        if longest <= CONVERGED_STEP && strengths.iter().all(|strength| strength.is_finite()) {
            return Ok(strengths);
        }
    }
    Err(NoFit::NoConvergence)
}

/// Solves information × step = gradient. Only differences count, so the best-known player
/// stays still, and that makes the system regular.
fn newton_step(meetings: &[Meeting], weights: &[f64], gradient: DVector<f64>) -> DVector<f64> {
    let players = gradient.len();
    let mut diagonal = DVector::<f64>::zeros(players);
    for (met, weight) in meetings.iter().zip(weights) {
        met.players.iter().for_each(|&player| diagonal[player] += weight);
    }
    let mut scale = diagonal.map(|weight| if weight > 0.0 { 1.0 / weight } else { 0.0 });
    scale[diagonal.imax()] = 0.0;
    let (mut step, mut residual) = (DVector::zeros(players), gradient);
    let mut direction = residual.component_mul(&scale);
    let mut size = residual.dot(&direction);
    let goal = 1e-16 * size;
    for _ in 0..10 * players {
        if size <= goal {
            break;
        }
        let mut pushed = DVector::zeros(players);
        for (met, weight) in meetings.iter().zip(weights) {
            met.transfer(weight * met.gap(&direction), &mut pushed);
        }
        let length = size / direction.dot(&pushed);
        step += &direction * length;
        residual -= pushed * length;
        let scaled = residual.component_mul(&scale);
        let last_size = std::mem::replace(&mut size, residual.dot(&scaled));
        direction = scaled + direction * (size / last_size);
    }
    step
}
