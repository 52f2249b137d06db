//! siunitx's numbers and units: `\num{1,5e3}` prints 1.5 × 10³, and may round it.
//!
//! A number is written with the value and the digits that siunitx 3 prints. How it groups digits
//! and sets an exponent does not change a figure, and is left out.

mod decimal;
mod number;
mod settings;
mod units;

use std::sync::Arc;

use retally_base::error::Result;

pub use number::split_off_number;
pub use settings::NumberStyle;

use super::Reader;
use super::cursor::Cursor;
use crate::prose::Script;

impl Reader<'_, '_> {
    pub(super) fn siunitx(&mut self, name: &str, site: &Cursor) -> Result<()> {
        if name.starts_with("np") || name == "numprint" {
            return self.numprint(name);
        }
        // The physics package has a `\qty(…)` of its own.
        if name == "qty" && !self.input.top().rest().trim_start().starts_with(['{', '[']) {
            return Ok(());
        }
        let options = match name {
            "sisetup" => Some(self.input.argument()),
            _ => self.input.leading_option(),
        };
        let mut unit = None;
        let style = self.number_style(options)?;
        let (numbers, between): (Vec<Cursor>, &[&str]) = match name {
            "sisetup" => {
                self.style.numbers = style;
                return Ok(());
            }
            "si" | "unit" => (Vec::new(), &[]),
            _ if name.ends_with("range") => {
                (vec![self.input.argument(), self.input.argument()], &[&style.range_phrase])
            }
            _ if name.ends_with("list") => (split(self.input.argument(), ";"), &[", ", " and "]),
            _ if name.ends_with("product") => (split(self.input.argument(), "x"), &[" × "]),
            _ => (vec![self.input.argument()], &[]),
        };
        if name.starts_with("SI") || name.starts_with("qty") || numbers.is_empty() {
            // A currency goes before its number: `\SI{5}[\$]{}`.
            self.input.option().map_or(Ok(()), |before| self.read_group(before))?;
            unit = Some(self.input.argument());
        }
        let count = numbers.len();
        for (index, number) in numbers.into_iter().enumerate() {
            let is_last = index + 1 == count;
            let joint = if is_last { between.last() } else { between.first() };
            self.put(joint.filter(|_| index > 0).unwrap_or(&""), site);
            self.number(
                number,
                &if name == "tablenum" { style.in_table() } else { (*style).clone() },
            )?;
            if let Some(unit) = unit.clone().filter(|_| !is_last && style.repeats_units) {
                self.unit(unit, true)?;
            }
        }
        if name == "ang" {
            self.put("°", site);
        }
        unit.map_or(Ok(()), |unit| self.unit(unit, count > 0))
    }

    /// The commands of numprint, which reads numbers as siunitx does.
    fn numprint(&mut self, name: &str) -> Result<()> {
        let decimals = match name {
            "nprounddigits" => self.spelled_argument()?.parse::<u8>().ok(),
            "npnoround" => None,
            _ => {
                let (unit, number) = (self.input.option(), self.input.argument());
                self.number(number, &self.style.numbers.of_numprint())?;
                return unit.map_or(Ok(()), |unit| self.unit(unit, true));
            }
        };
        Arc::make_mut(&mut self.style.numbers).numprint_decimals = decimals.map(i32::from);
        Ok(())
    }

    /// The settings in force, as `options` change them.
    pub(super) fn number_style(&mut self, options: Option<Cursor>) -> Result<Arc<NumberStyle>> {
        let mut style = self.style.numbers.clone();
        self.input.bytes += options.as_ref().map_or(0, |options| options.rest().len());
        for (key, value) in options.map(Cursor::pairs).unwrap_or_default() {
            let value = match key.as_str() {
                "range-phrase" => self
                    .capture(value)?
                    .iter()
                    .map(|letter| letter.c)
                    .collect::<String>()
                    .replace("--", "–"),
                _ => self.spell(value)?,
            };
            Arc::make_mut(&mut style).set(&key, &value);
        }
        Ok(style)
    }

    /// Prints one number. What siunitx would not take for a number is read as a formula.
    pub(super) fn number(&mut self, typed: Cursor, style: &NumberStyle) -> Result<()> {
        let letters = self.capture(typed.clone())?;
        let Some(printed) = number::print(&letters, style, self.decimal) else {
            return self.in_group(|reader| {
                reader.set_math(true);
                reader.read(typed)
            });
        };
        for (letter, is_raised) in printed {
            let outer = is_raised.then(|| self.scribe.set_script(Script::Raised));
            self.put_letter(letter);
            outer.map(|outer| self.scribe.set_script(outer));
        }
        Ok(())
    }

    fn unit(&mut self, mut unit: Cursor, follows_number: bool) -> Result<()> {
        if follows_number && !unit.is_empty() {
            self.put(" ", &unit.end());
        }
        let mut needs_space = false;
        while !unit.is_empty() {
            let start = unit.at();
            let name = unit.rest().starts_with('\\').then(|| unit.clone().name());
            match name.as_deref().and_then(units::find) {
                Some((symbol, role)) => {
                    unit.name();
                    let command = unit.part(start..unit.at());
                    unit.skip_blanks();
                    if needs_space && role != units::Role::Joiner {
                        self.put(" ", &command);
                    }
                    self.put(symbol, &command);
                    needs_space = role == units::Role::Unit;
                }
                None => {
                    // Everything up to the next unit is ordinary LaTeX.
                    while !unit.argument().is_empty() || unit.eat("}") {
                        let next = unit.rest().starts_with('\\').then(|| unit.clone().name());
                        if next.as_deref().and_then(units::find).is_some() {
                            break;
                        }
                    }
                    self.read_group(unit.part(start..unit.at()))?;
                    needs_space = false;
                }
            }
        }
        Ok(())
    }
}

fn split(mut list: Cursor, separator: &str) -> Vec<Cursor> {
    let mut parts: Vec<_> = std::iter::from_fn(|| list.until(separator)).collect();
    parts.push(list);
    parts
}
