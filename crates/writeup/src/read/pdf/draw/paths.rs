//! Paths, of which only two things matter: the straight lines that may rule a table, and clipping.

use hayro_font::kurbo::{Line, Point, Rect};

use super::State;

/// A page with more lines than this holds a drawing, and the later ones are not kept.
const MOST_RULES: usize = 20_000;
/// In points. A filled box that is thicker than this shades a cell, and is no rule.
const THICKEST_RULE: f64 = 3.0;
/// In points. How far a rule's ends may be out of level.
const SLOPE: f64 = 0.2;

/// The path being built, in the page's coordinates.
#[derive(Default)]
pub struct Path {
    start: Point,
    current: Point,
    /// Its level and upright edges, which are rules if it is stroked.
    edges: Vec<Line>,
    /// The box around each of its parts. Thin ones are rules if it is filled.
    parts: Vec<Rect>,
    clips: bool,
}

impl Path {
    /// Obeys a command that builds, paints or clips to a path, and passes over any other.
    pub fn obey(
        &mut self,
        operator: &[u8],
        numbers: &[f64],
        state: &mut State,
        rules: &mut Vec<Line>,
    ) {
        let point = |x: f64, y: f64| state.transform * Point::new(x, y);
        match (operator, numbers) {
            (b"m", &[x, y]) => self.move_to(point(x, y)),
            (b"l", &[x, y]) => self.line_to(point(x, y)),
            (b"c" | b"v" | b"y", _) => {
                numbers.chunks_exact(2).for_each(|pair| self.reach(point(pair[0], pair[1])));
            }
            (b"h", _) => self.line_to(self.start),
            (b"re", &[x, y, width, height]) => {
                self.move_to(point(x, y));
                for (x, y) in [(x + width, y), (x + width, y + height), (x, y + height), (x, y)] {
                    self.line_to(point(x, y));
                }
            }
            (b"W" | b"W*", _) => self.clips = true,
            (b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*", _) => {
                let room = MOST_RULES.saturating_sub(rules.len());
                rules.extend(self.edges.iter().take(room));
                self.end(state);
            }
            (b"f" | b"F" | b"f*", _) => {
                let room = MOST_RULES.saturating_sub(rules.len());
                rules.extend(self.parts.iter().filter_map(as_rule).take(room));
                self.end(state);
            }
            (b"n", _) => self.end(state),
            _ => {}
        }
    }

    fn move_to(&mut self, point: Point) {
        (self.start, self.current) = (point, point);
        match self.parts.len() < MOST_RULES {
            true => self.parts.push(Rect::from_points(point, point)),
            false => self.reach(point),
        }
    }

    fn line_to(&mut self, point: Point) {
        let step = point - self.current;
        if (step.x.abs() < SLOPE) != (step.y.abs() < SLOPE) && self.edges.len() < MOST_RULES {
            self.edges.push(Line::new(self.current, point));
        }
        self.reach(point);
    }

    fn reach(&mut self, point: Point) {
        self.current = point;
        if let Some(part) = self.parts.last_mut() {
            *part = part.union_pt(point);
        }
    }

    fn end(&mut self, state: &mut State) {
        if std::mem::take(&mut self.clips)
            && let Some(bounds) = self.parts.iter().copied().reduce(|all, part| all.union(part))
        {
            state.clip = state.clip.intersect(bounds);
        }
        self.edges.clear();
        self.parts.clear();
    }
}

/// The line down the middle of a thin box.
fn as_rule(part: &Rect) -> Option<Line> {
    let (middle, thickness) = (part.center(), part.width().min(part.height()));
    if thickness > THICKEST_RULE || part.width().max(part.height()) <= 2.0 * thickness {
        None
    } else if part.width() > part.height() {
        Some(Line::new((part.x0, middle.y), (part.x1, middle.y)))
    } else {
        Some(Line::new((middle.x, part.y0), (middle.x, part.y1)))
    }
}
