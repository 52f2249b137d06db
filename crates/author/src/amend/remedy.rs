//! The new text of one refuted figure, or why a person has to write it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use retally_base::value::Scalar;
use retally_contract::Tolerance;
use retally_verify::judge::{Anchor, Check, Mark, Slot};
use retally_verify::report::Claim;
use retally_writeup::{Figure, Splice};

use super::agreement::figure_of;
use super::files::EditableFiles;
use super::strings::within_quotes;
use super::units;

/// A figure's new text, and the splices in its file that give it.
#[derive(PartialEq)]
pub struct Remedy {
    pub new: String,
    pub splices: Vec<Splice>,
}

/// Why a figure is not rewritten.
#[derive(PartialEq)]
pub enum Obstacle {
    /// There is no right figure to write, or no way to write it.
    Firm(&'static str),
    /// The new figure could make a true sentence false. `--at` overrules this.
    Doubt(String),
}

const NOT_A_NUMBER: Obstacle = Obstacle::Firm("it is not written as a number");

/// `is_permitted` says that the user has looked at this place, so doubts do not count.
pub fn remedy(
    files: &EditableFiles,
    claim: &Claim,
    check: &Check,
    is_permitted: bool,
) -> Result<Remedy, Obstacle> {
    demand_authority(claim).map_err(Obstacle::Firm)?;
    if let Some(mark) = check.wanted {
        return remark(files, check, mark);
    }
    let exact = right_value(claim, check).map_err(Obstacle::Firm)?;
    let figure = figure_of(check, files.contract.decimal).ok_or(NOT_A_NUMBER)?;
    if figure.comparison.is_some() {
        return unbound(files, claim, check, exact)
            .ok_or(Obstacle::Firm("an inequality no longer holds"));
    } else if figure.is_word() && (exact.fract() != 0.0 || exact < 0.0) {
        return Err(Obstacle::Firm("a number word cannot say a fraction, or a sign"));
    } else if let Some(why) = doubt(files, claim, check, &figure, exact).filter(|_| !is_permitted) {
        return Err(Obstacle::Doubt(why));
    }
    // No p is zero, so one that would print as zero becomes a bound of one unit in its last place.
    let unit = 2.0 * figure.half_unit;
    let vanishes =
        (0.0..=figure.half_unit).contains(&exact) && unit < 1.0 && is_p_value(claim, check);
    let new = match vanishes {
        true => format!("< {}", figure.restyle(unit)),
        false => figure.restyle(unsigned_if_zero(exact, &figure)),
    };
    let source = &files.contract.source.text;
    let splices = match (files.in_writeup(check), &check.place.anchor) {
        (Some((writeup, span)), _) if vanishes => writeup.rewrite_as_bound(&span, unit).ok_or(
            Obstacle::Firm("it would print as zero, and the `=` that must become `<` is elsewhere"),
        )?,
        (Some((writeup, span)), _) => {
            let splices = writeup.rewrite(&span, unsigned_if_zero(exact, &figure));
            splices.ok_or(Obstacle::Firm("its digits are worked out by the markup around it"))?
        }
        (None, Some(Anchor::Contract(span))) if source[span.clone()].starts_with(['"', '\'']) => {
            vec![within_quotes(source, span, new.clone())]
        }
        (None, Some(Anchor::Contract(span))) => return bare(source, span, claim, check, exact),
        (None, _) => return Err(NOT_A_NUMBER),
    };
    Ok(Remedy { new, splices })
}

/// In a table's cell, `< .001` only says that a p is too small to print. Once it is not, it is
/// printed. Any other inequality is the author's own statement.
fn unbound(files: &EditableFiles, claim: &Claim, check: &Check, exact: f64) -> Option<Remedy> {
    let (writeup, span) = files.in_writeup(check)?;
    let bound = Figure::parse(check.text.as_ref()?.strip_prefix('<')?, files.contract.decimal)?;
    let is_last_place = (bound.value / bound.half_unit - 2.0).abs() < 1e-6;
    let applies = is_last_place && !check.place.headings.is_empty() && is_p_value(claim, check);
    let splices = applies.then(|| writeup.rewrite_as_value(&span, exact))??;
    Some(Remedy { new: bound.restyle(exact), splices })
}

/// Refuses a claim that has no say over its figures.
fn demand_authority(claim: &Claim) -> Result<(), &'static str> {
    match claim {
        Claim { review: true, .. } => {
            Err("the claim is a guess: check it, and remove `review = true`")
        }
        Claim { known: Some(_), .. } => Err("the contract lists it as a known erratum"),
        Claim { value: None, .. } => Err("the data has no such group"),
        _ => Ok(()),
    }
}

/// Gives a figure the stars or the bold that it should have.
fn remark(files: &EditableFiles, check: &Check, mark: Mark) -> Result<Remedy, Obstacle> {
    let (writeup, span) = files.in_writeup(check).ok_or(NOT_A_NUMBER)?;
    let (splices, new) = match mark {
        Mark::Stars(0) => (writeup.restar(&span, 0), "no stars".into()),
        Mark::Stars(count) => (writeup.restar(&span, count), "*".repeat(count)),
        Mark::Bold(true) => (writeup.embolden(&span), "bold".into()),
        Mark::Bold(false) => (writeup.unembolden(&span), "not bold".into()),
    };
    let splices = splices
        .ok_or(Obstacle::Firm("its markup is not the cell's own, or is of an unknown kind"))?;
    Ok(Remedy { new, splices })
}

/// What the figure should say, in its own units.
fn right_value(claim: &Claim, check: &Check) -> Result<f64, &'static str> {
    let is_conclusion = matches!(claim.value, Some(Scalar::Boolean(_) | Scalar::Text(_)));
    let is_drawn = claim.bands.is_some() && !matches!(check.states, Slot::Value | Slot::Level);
    match check.exact {
        _ if is_drawn => Err("the interval has no seed, so there is no one right figure"),
        Some(exact) if !is_conclusion => Ok(exact),
        _ => Err("a conclusion has changed"),
    }
}

/// Why the new figure may not fit the words around the old one.
fn doubt(
    files: &EditableFiles,
    claim: &Claim,
    check: &Check,
    figure: &Figure,
    exact: f64,
) -> Option<String> {
    if figure.is_placeholder() {
        return None;
    } else if check.mistakes_percent() {
        return Some("it is off by a factor of 100, so the claim's `percent` may be wrong".into());
    }
    let after = check.place.sentence.as_ref().map_or("", |sentence| &sentence.after);
    let after = if files.is_under_per_cent(check) { "%" } else { after };
    let (after, percent) =
        if figure.percent { ("%", true) } else { (after, claim.definition.percent) };
    // A printed zero stands for anything below one unit of its last digit.
    let old = figure.value.abs().max(2.0 * figure.half_unit);
    units::mismatch(old, exact, after, percent).or_else(|| {
        let flips = figure.is_negative() != (unsigned_if_zero(exact, figure) < 0.0);
        // A table's cell has no words around it.
        (flips && check.place.headings.is_empty())
            .then(|| "its sign would change, and the words around it may have to".into())
    })
}

/// A small negative value that rounds to zero gets no minus, unless the figure has one already.
fn unsigned_if_zero(exact: f64, figure: &Figure) -> f64 {
    let is_zero = !figure.restyle(exact).contains(|c| matches!(c, '1'..='9')) && !figure.is_word();
    if is_zero && !figure.is_negative() { exact.abs() } else { exact }
}

/// Whether the words before a figure, its headings, or its claim's name or formula, call it a p-value.
fn is_p_value(claim: &Claim, check: &Check) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let in_words = r"(?i)\b[pq]([- ]?values?|[_ ]?adj\w*)?\s*([=≈:]|of|is|was)?\s*$";
        let in_names = r"(?i)(^|[^a-z])(p|pval|pvalue|sf)([^a-z]|$)";
        [in_words, in_names].map(|pattern| Regex::new(pattern).expect("the pattern is fixed"))
    });
    let [in_words, in_names] = &*PATTERNS;
    let before = check.place.sentence.iter().map(|sentence| &sentence.before);
    before.chain(&check.place.headings).any(|words| in_words.is_match(words))
        || (check.states == Slot::Value
            && [&claim.name, &claim.definition.value].iter().any(|text| in_names.is_match(text)))
}

/// A TOML number keeps its decimals if the tolerance allows, and otherwise gets every digit.
fn bare(
    source: &str,
    span: &Range<usize>,
    claim: &Claim,
    check: &Check,
    exact: f64,
) -> Result<Remedy, Obstacle> {
    let room = match claim.definition.tolerance {
        Some(Tolerance::Absolute(room)) => room,
        Some(Tolerance::Relative(share)) => share * exact.abs(),
        None => 0.0,
    };
    // Past 2⁵³ a double drops digits of a whole number, which only `check.recomputed` still has.
    let is_close = |new: &String| {
        exact.abs() < 9e15
            && new.replace('_', "").parse().is_ok_and(|new: f64| (new - exact).abs() <= room)
    };
    let styled = Figure::parse(&source[span.clone()].replace('_', ","), '.')
        .map(|figure| figure.restyle(exact).replace(',', "_"));
    let new = styled.filter(is_close).or(check.recomputed.clone()).ok_or(NOT_A_NUMBER)?;
    Ok(Remedy { splices: vec![Splice { span: span.clone(), text: new.clone() }], new })
}
