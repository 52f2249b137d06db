//! A page's rules, turned to lie as its text does, and with their pieces joined.

use std::ops::Range;

use hayro_font::kurbo::{Affine, Line};

/// In points. Pieces this close are one rule, as the borders of neighbouring cells are.
const JOINT: f32 = 1.2;

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// Its height if it is level, and its distance from the left if it is upright.
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

/// Each list is sorted by `at`.
pub struct Rules {
    level: Vec<Rule>,
    /// The level rules as they were drawn, before their pieces were joined.
    level_pieces: Vec<Rule>,
    upright: Vec<Rule>,
}

impl Rules {
    pub fn new(lines: &[Line], frame: Affine) -> Self {
        let (mut level, mut upright) = (Vec::new(), Vec::new());
        for &line in lines {
            let Line { p0, p1 } = frame * line;
            let rule = |at: f64, a: f64, b: f64| Rule {
                // Rounded, so that the pieces of one rule sort together.
                at: (at as f32 * 4.0).round() / 4.0,
                from: a.min(b) as f32,
                to: a.max(b) as f32,
            };
            match (p1.x - p0.x).abs() > (p1.y - p0.y).abs() {
                true => level.push(rule(p0.y, p0.x, p1.x)),
                false => upright.push(rule(p0.x, p0.y, p1.y)),
            }
        }
        for rules in [&mut level, &mut upright] {
            rules.sort_by(|a, b| a.at.total_cmp(&b.at).then(a.from.total_cmp(&b.from)));
        }
        Self { level_pieces: level.clone(), level: joined(level), upright: joined(upright) }
    }

    /// The level rules between two heights that cross `x`, from the lowest up.
    pub fn level_at(&self, x: f32, heights: Range<f32>) -> impl Iterator<Item = &Rule> {
        crossing(&self.level, heights, x)
    }

    /// The heights of those that run all the way across `places`.
    pub fn level_across(
        &self,
        places: Range<f32>,
        heights: Range<f32>,
    ) -> impl Iterator<Item = f32> {
        let rules = self.level_at(places.start + 1.0, heights);
        rules.filter(move |rule| rule.to > places.end - 1.0).map(|rule| rule.at)
    }

    /// The pieces in which a level rule was drawn, from the left.
    pub fn pieces_of(&self, rule: &Rule) -> &[Rule] {
        let before = |x: f32| {
            self.level_pieces.partition_point(|piece| (piece.at, piece.from) < (rule.at, x))
        };
        &self.level_pieces[before(rule.from)..before(rule.to)]
    }

    /// The upright rules between two places that cross the height `y`, from the left.
    pub fn upright_at(&self, y: f32, places: Range<f32>) -> impl DoubleEndedIterator<Item = &Rule> {
        crossing(&self.upright, places, y)
    }
}

fn crossing(rules: &[Rule], within: Range<f32>, at: f32) -> impl DoubleEndedIterator<Item = &Rule> {
    let rules = &rules[rules.partition_point(|rule| rule.at < within.start)..];
    let rules = &rules[..rules.partition_point(|rule| rule.at < within.end)];
    // No table has more, and a dense drawing must not make each look-up slow.
    rules[..rules.len().min(512)].iter().filter(move |rule| (rule.from..=rule.to).contains(&at))
}

fn joined(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.dedup_by(|next, rule| {
        let joins = next.at == rule.at && next.from <= rule.to + JOINT;
        rule.to = if joins { rule.to.max(next.to) } else { rule.to };
        joins
    });
    rules
}
