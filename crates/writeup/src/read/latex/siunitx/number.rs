//! Parses one number as siunitx does, and prints it in a given style.

use super::decimal::Decimal;
use super::settings::{ExponentMode, NumberStyle, Rounding};
use crate::numeral::{is_minus, past};
use crate::read::latex::cursor::Cursor;
use crate::read::latex::output::Letter;

/// Takes the number that starts a cell's remaining text, with its uncertainty and exponent.
pub fn split_off_number(cell: &mut Cursor) -> Option<Cursor> {
    let text = cell.rest();
    let mantissa = |from: usize| {
        let end = past(text, from, |c| c.is_ascii_digit() || c == '.' || c == ',');
        Some(from + text[from..end].trim_end_matches(['.', ',']).len()).filter(|&end| end > from)
    };
    let after = |at: usize, mark: &str| {
        let at = past(text, at, |c| c == ' ');
        text[at..].starts_with(mark).then(|| past(text, at + mark.len(), |c| c == ' '))
    };
    let signed = |at: usize| at + usize::from(text[at..].starts_with(['+', '-']));
    let mut end = mantissa(signed(0))?;
    let compact = after(end, "(").and_then(mantissa).filter(|&at| text[at..].starts_with(')'));
    let separate = [r"\pm", "+-", "±"].into_iter().find_map(|mark| mantissa(after(end, mark)?));
    end = compact.map(|at| at + 1).or(separate).unwrap_or(end);
    if text[end..].starts_with(['e', 'E', 'd', 'D']) {
        end = mantissa(signed(end + 1)).unwrap_or(end);
    }
    Some(cell.split_off(end))
}

/// The parts of a number as it is typed. A part that it lacks is empty.
struct Typed<'a> {
    comparison: &'a [Letter],
    sign: &'a [Letter],
    mantissa: &'a [Letter],
    /// The `(` or `±` before the uncertainty.
    opening: &'a [Letter],
    uncertainty: &'a [Letter],
    closing: &'a [Letter],
    /// With its `e` and its sign.
    exponent: &'a [Letter],
}

/// The letters that a number prints, each with whether it is raised. `None` if it is no number.
pub fn print(
    letters: &[Letter],
    style: &NumberStyle,
    decimal: char,
) -> Option<Vec<(Letter, bool)>> {
    let is_kept = |letter: &&Letter| !letter.c.is_whitespace() && !style.ignored.contains(letter.c);
    let kept: Vec<Letter> = letters.iter().filter(is_kept).cloned().collect();
    let typed = Typed::parse(&kept, style).filter(|_| style.is_parsed)?;
    let level = |letters: Vec<Letter>| letters.into_iter().map(|letter| (letter, false));
    if typed.mantissa.is_empty() {
        let base = [typed.comparison, typed.sign, &spelled("10", &typed.exponent[..1])].concat();
        let power = typed.exponent[1..].iter().map(|letter| (letter.clone(), true));
        return Some(level(base).chain(power).collect());
    }
    Some(level(typed.printed(style, decimal)?).collect())
}

impl<'a> Typed<'a> {
    fn parse(mut rest: &'a [Letter], style: &NumberStyle) -> Option<Self> {
        let is_marker = |c: char| style.decimal_markers.contains(c);
        let mut take = |test: &dyn Fn(char) -> bool| {
            let count = rest.iter().take_while(|letter| test(letter.c)).count();
            rest.split_off(..count).unwrap_or_default()
        };
        let comparison = take(&|c| "<>=≤≥≈∼≪≫".contains(c));
        let sign = take(&|c| c == '+' || c == '±' || is_minus(c));
        let mantissa = take(&|c| c.is_ascii_digit() || is_marker(c));
        let opening = take(&|c| "(±+-".contains(c));
        let uncertainty = take(&|c| c.is_ascii_digit() || is_marker(c));
        let closing = take(&|c| c == ')');
        let exponent = take(&|c| c.is_ascii_digit() || "eEdD+".contains(c) || is_minus(c));
        let typed = Self { comparison, sign, mantissa, opening, uncertainty, closing, exponent };
        let brackets = (text(opening), closing.len(), uncertainty.is_empty());
        let is_valid = rest.is_empty()
            && !(mantissa.is_empty() && exponent.is_empty())
            && matches!(
                (&*brackets.0, brackets.1, brackets.2),
                ("", 0, true) | ("(", 1, false) | ("±" | "+-", 0, false)
            )
            && typed.power().is_some();
        is_valid.then_some(typed)
    }

    fn power(&self) -> Option<i32> {
        let Some((marker, digits)) = self.exponent.split_first() else { return Some(0) };
        let power: i16 = text(digits).replace(is_minus, "-").parse().ok()?;
        (marker.c.is_alphabetic() && power.unsigned_abs() < 1000).then_some(power.into())
    }

    fn printed(&self, style: &NumberStyle, decimal: char) -> Option<Vec<Letter>> {
        let (as_typed, typed_power) = (Decimal::parse(self.mantissa)?, self.power()?);
        let mut uncertainty = match self.uncertainty.is_empty() || style.drops_uncertainty {
            true => None,
            false => Some(Decimal::parse(self.uncertainty)?),
        };
        let is_compact = !self.closing.is_empty();
        if let Some(compact) = uncertainty.as_mut().filter(|it| is_compact && it.decimals == 0) {
            compact.decimals = as_typed.decimals;
        }
        let (mut value, mut power) = (as_typed.clone(), typed_power);
        // Twice, since rounding 9.99 may call for another exponent.
        for _ in 0..2 {
            let shift = style.power_for(&value, power) - power;
            power += shift;
            value.decimals += shift;
            uncertainty.iter_mut().for_each(|uncertainty| uncertainty.decimals += shift);
            style.round(&mut value, uncertainty.as_mut());
        }
        let is_negative = self.sign.iter().any(|sign| is_minus(sign.c));
        let is_rounded = style.rounding != Rounding::None && uncertainty.is_none();
        let magnitude: f64 = as_typed.written('.').parse().ok()?;
        if is_rounded && magnitude > 0.0 && magnitude < style.round_minimum {
            let bound = style.round_minimum.to_string().replace('.', &decimal.to_string());
            return Some(spelled(
                &format!("{}{bound}", if is_negative { ">-" } else { "<" }),
                self.mantissa,
            ));
        }
        let exponent = match (style.drops_exponent || power == 0, power == typed_power) {
            (true, _) => Vec::new(),
            (false, true) => [&spelled("e", &self.exponent[..1]), &self.exponent[1..]].concat(),
            (false, false) => spelled(&format!("e{power}"), self.mantissa),
        };
        let sign = if is_negative && value.is_zero() { &[] } else { self.sign };
        let mut printed =
            [self.comparison, sign, &letters_of(&value, self.mantissa, decimal)].concat();
        match uncertainty {
            Some(_)
                if is_compact
                    && !style.separates_uncertainty
                    && exponent.is_empty()
                    && style.rounding != Rounding::Uncertainty
                    && power == typed_power =>
            {
                printed.extend([self.opening, self.uncertainty, self.closing].concat());
            }
            // The exponent is written twice, since it scales both.
            Some(uncertainty) => {
                printed.extend([exponent.clone(), spelled(" ± ", self.opening)].concat());
                printed.extend(letters_of(&uncertainty, self.uncertainty, decimal));
            }
            None => {}
        }
        printed.extend(exponent);
        Some(printed)
    }
}

impl NumberStyle {
    /// The power of ten that a number is printed with.
    fn power_for(&self, value: &Decimal, typed: i32) -> i32 {
        let leading =
            if value.is_zero() { 0 } else { value.figures() - value.decimals - 1 + typed };
        match self.exponent_mode {
            ExponentMode::AsTyped => typed,
            ExponentMode::Scientific => leading,
            ExponentMode::Engineering => leading.div_euclid(3) * 3,
            ExponentMode::Fixed => self.fixed_exponent,
        }
    }

    fn round(&self, value: &mut Decimal, uncertainty: Option<&mut Decimal>) {
        let to_figures = |number: &Decimal| number.decimals - number.figures() + self.precision;
        match (self.rounding, uncertainty) {
            (Rounding::Figures, None) if value.is_zero() => value.decimals = 0,
            (mode @ (Rounding::Places | Rounding::Figures), None) => {
                let decimals =
                    if mode == Rounding::Places { self.precision } else { to_figures(value) };
                if self.pads || decimals < value.decimals {
                    value.round(decimals, self.rounds_half_to_even);
                }
            }
            (Rounding::Uncertainty, Some(uncertainty))
                if uncertainty.figures() > self.precision =>
            {
                let decimals = to_figures(uncertainty);
                uncertainty.round(decimals, self.rounds_half_to_even);
                value.round(decimals, self.rounds_half_to_even);
            }
            _ => {}
        }
        if self.drops_zero_decimal && value.is_whole() {
            value.round(0, false);
        } else if self.least_decimals > value.decimals.max(0) {
            value.round(self.least_decimals, false);
        }
    }
}

/// A number's letters. Unless it differs from what was typed, each keeps its own place in the source.
fn letters_of(number: &Decimal, typed: &[Letter], decimal: char) -> Vec<Letter> {
    if Decimal::parse(typed).as_ref() != Some(number) {
        return spelled(&number.written(decimal), typed);
    }
    let marked = |letter: &Letter| match letter.c.is_ascii_digit() {
        true => letter.clone(),
        false => Letter { c: decimal, ..letter.clone() },
    };
    typed.iter().map(marked).collect()
}

/// Letters that together stand for all of `typed`, which is not empty.
fn spelled(text: &str, typed: &[Letter]) -> Vec<Letter> {
    let (first, last) = (&typed[0], &typed[typed.len() - 1]);
    let is_one_stretch = first.file == last.file && first.origin.end <= last.origin.end;
    let origin = first.origin.start..if is_one_stretch { last } else { first }.origin.end;
    let doubt = typed.iter().find_map(|letter| letter.doubt.clone());
    text.chars()
        .map(|c| Letter { c, file: first.file, origin: origin.clone(), doubt: doubt.clone() })
        .collect()
}

fn text(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.c).collect()
}
