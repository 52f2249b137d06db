//! Knows the arithmetic signs by their outlines, whatever their font calls them.
//!
//! Publishers' symbol fonts keep the minus sign under the code of `2`, `)` or a space, and `<`
//! under that of `5`. Read by its codes, −0.4 would be 20.4. Lengths are in thousandths of an em.

use hayro_font::kurbo::{BezPath, PathEl, Point, Rect, Shape};

use crate::numeral::is_minus;
use crate::prose::{Script, UNKNOWN};

/// Places in a glyph's box, as shares of its width and its height.
type Spots = &'static [(f64, f64)];

/// Each sign, where it has ink, and where it has none.
const SIGNS: [(char, Spots, Spots); 6] = [
    (
        '=',
        &[(0.1, 0.06), (0.5, 0.06), (0.9, 0.06), (0.1, 0.94), (0.5, 0.94), (0.9, 0.94)],
        &[
            (0.03, 0.5),
            (0.15, 0.5),
            (0.3, 0.5),
            (0.4, 0.5),
            (0.5, 0.5),
            (0.6, 0.5),
            (0.7, 0.5),
            (0.85, 0.5),
            (0.97, 0.5),
        ],
    ),
    (
        '+',
        &[
            (0.5, 0.08),
            (0.5, 0.3),
            (0.5, 0.7),
            (0.5, 0.92),
            (0.08, 0.5),
            (0.3, 0.5),
            (0.7, 0.5),
            (0.92, 0.5),
        ],
        &[
            (0.25, 0.25),
            (0.75, 0.25),
            (0.25, 0.75),
            (0.75, 0.75),
            (0.2, 0.03),
            (0.8, 0.03),
            (0.2, 0.97),
            (0.8, 0.97),
        ],
    ),
    (
        '±',
        &[(0.1, 0.03), (0.5, 0.03), (0.9, 0.03), (0.5, 0.4), (0.5, 0.6), (0.5, 0.92)],
        &[(0.25, 0.25), (0.75, 0.25), (0.3, 0.85), (0.7, 0.85), (0.3, 0.97), (0.7, 0.97)],
    ),
    (
        '<',
        &[(0.06, 0.5), (0.5, 0.27), (0.5, 0.73), (0.93, 0.07), (0.93, 0.93)],
        &[(0.6, 0.5), (0.95, 0.5), (0.15, 0.15), (0.15, 0.85), (0.5, 0.04), (0.5, 0.96)],
    ),
    (
        '>',
        &[(0.94, 0.5), (0.5, 0.27), (0.5, 0.73), (0.07, 0.07), (0.07, 0.93)],
        &[(0.4, 0.5), (0.05, 0.5), (0.85, 0.15), (0.85, 0.85), (0.5, 0.04), (0.5, 0.96)],
    ),
    (
        '×',
        &[(0.5, 0.5), (0.15, 0.15), (0.85, 0.15), (0.15, 0.85), (0.85, 0.85)],
        &[
            (0.5, 0.1),
            (0.5, 0.9),
            (0.1, 0.5),
            (0.9, 0.5),
            (0.5, 0.25),
            (0.5, 0.75),
            (0.5, 0.02),
            (0.5, 0.98),
            (0.02, 0.3),
            (0.98, 0.3),
            (0.02, 0.7),
            (0.98, 0.7),
        ],
    ),
];

/// The character that an outline shows, given the one that its font states, and its height.
pub fn as_drawn(stated: char, outline: &BezPath) -> (char, Script) {
    let ink = outline.bounding_box();
    let is_dash = is_minus(stated) || matches!(stated, '—' | '―' | '⁻' | '₋');
    // Box drawing and the scripts of East Asia have bars and crosses of their own.
    let may_be_misnamed = stated < '\u{2500}' || stated == UNKNOWN || ('ﬀ'..='ﬆ').contains(&stated);
    if is_dash || !may_be_misnamed {
        let is_high = is_minus(stated) && ink.y0 > 450.0;
        return (stated, if is_high { Script::Raised } else { Script::Level });
    } else if is_bar(ink) {
        return (if ink.width() > 400.0 { '−' } else { '-' }, Script::Level);
    }
    let c = match sign(outline, ink) {
        Some('×') if stated != UNKNOWN && !stated.is_ascii_digit() => stated,
        Some(sign) if stated < '\u{180}' || stated == UNKNOWN => sign,
        _ if stated.is_whitespace() && !is_solid(outline, ink) => UNKNOWN,
        _ if stated.is_ascii_digit() && !could_be_digit(outline, ink) => UNKNOWN,
        _ => stated,
    };
    let script = match c {
        '0'..='9' if ink.y0 > 200.0 => Script::Raised,
        '0'..='9' if ink.y0 < -60.0 && ink.y1 < 360.0 => Script::Lowered,
        _ => Script::Level,
    };
    (c, script)
}

/// Whether this is the box of a hyphen or a minus sign.
pub fn is_bar(ink: Rect) -> bool {
    (5.0..130.0).contains(&ink.height())
        && ink.width() > (3.0 * ink.height()).max(180.0)
        && (170.0..430.0).contains(&ink.center().y)
}

fn sign(outline: &BezPath, ink: Rect) -> Option<char> {
    let has_ink = |&(x, y): &(f64, f64)| {
        outline.contains(Point::new(ink.x0 + x * ink.width(), ink.y0 + y * ink.height()))
    };
    let parts = outline.iter().filter(|step| matches!(step, PathEl::MoveTo(_))).count();
    let has_proportions = |sign: char| match sign {
        '=' => parts == 2 && ink.height() < 0.75 * ink.width() && ink.y0 > 40.0,
        // The arms tell it from a 1 with a wide foot.
        '±' => (50..72)
            .step_by(2)
            .map(|y| f64::from(y) / 100.0)
            .any(|y| has_ink(&(0.05, y)) && has_ink(&(0.95, y))),
        _ => (0.75..1.35).contains(&(ink.height() / ink.width())),
    };
    let is_plain = ink.width() > 380.0 && outline.elements().len() < 48;
    let is_symmetric = |sign: char| {
        let grid = (0..256).map(|at| [at % 16, at / 16].map(|step| (f64::from(step) + 0.5) / 16.0));
        let mirror = |x: f64, y: f64| if "<>".contains(sign) { (x, 1.0 - y) } else { (1.0 - x, y) };
        grid.filter(|&[x, y]| has_ink(&(x, y)) != has_ink(&mirror(x, y))).count() <= 32
    };
    let fits = |(sign, inked, blank): &&(char, Spots, Spots)| {
        is_plain
            && inked.iter().all(has_ink)
            && !blank.iter().any(has_ink)
            && has_proportions(*sign)
            && is_symmetric(*sign)
    };
    SIGNS.iter().find(fits).map(|(sign, ..)| *sign)
}

/// No digit is flat, and none is both wide and thinly drawn, as `≤` and `≈` are.
fn could_be_digit(outline: &BezPath, ink: Rect) -> bool {
    let is_wide = ink.width() > 580.0 && ink.width() > 0.92 * ink.height();
    ink.width() < 1.6 * ink.height() && !(is_wide && outline.area().abs() < 0.28 * ink.area())
}

/// OCR's stand-in font draws every character, spaces too, as one filled box.
fn is_solid(outline: &BezPath, ink: Rect) -> bool {
    outline.area().abs() >= 0.95 * ink.area()
}
