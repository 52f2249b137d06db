//! The area under the ROC curve, on the rows as they are.

use super::levels::sort_key;

/// The chance that a positive outscores a negative, with a tie as half. It needs both classes.
pub fn roc_auc(labels: &[bool], scores: &[f64]) -> Option<f64> {
    let mut classes = [Vec::new(), Vec::new()];
    for (&label, &score) in labels.iter().zip(scores) {
        classes[usize::from(label)].push(sort_key(score));
    }
    let [negatives, positives] = &mut classes;
    rayon::join(|| negatives.sort_unstable(), || positives.sort_unstable());
    let (mut below, mut not_above, mut doubled_wins) = (0, 0, 0);
    for score in positives.iter() {
        below += negatives[below..].iter().take_while(|other| *other < score).count();
        not_above += negatives[not_above..].iter().take_while(|other| *other <= score).count();
        doubled_wins += below + not_above;
    }
    let pairs = negatives.len() * positives.len();
    (pairs > 0).then(|| doubled_wins as f64 / (2.0 * pairs as f64))
}
