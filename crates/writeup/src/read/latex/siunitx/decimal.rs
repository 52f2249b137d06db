//! Decimal numbers, rounded digit by digit as TeX does it, with no binary fraction in between.

use crate::read::latex::output::Letter;

/// A magnitude: its digits as a whole number, divided by ten to the power of `decimals`.
#[derive(Clone, PartialEq)]
pub struct Decimal {
    /// Without leading zeros.
    digits: Vec<u8>,
    pub decimals: i32,
}

impl Decimal {
    pub fn parse(letters: &[Letter]) -> Option<Self> {
        let mut parts = letters.split(|letter| !letter.c.is_ascii_digit());
        let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
        let digits = whole.iter().chain(fraction).map(|letter| letter.c as u8 - b'0');
        let digits = digits.skip_while(|&digit| digit == 0).collect();
        let is_valid = parts.next().is_none() && whole.len() + fraction.len() > 0;
        is_valid.then_some(Self { digits, decimals: fraction.len() as i32 })
    }

    pub fn figures(&self) -> i32 {
        self.digits.len() as i32
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.digits.iter().rev().take(self.decimals.max(0) as usize).all(|&digit| digit == 0)
    }

    pub fn round(&mut self, decimals: i32, half_to_even: bool) {
        let kept = self.figures() + decimals - std::mem::replace(&mut self.decimals, decimals);
        let Some(kept) = usize::try_from(kept).ok().filter(|_| !self.is_zero()) else {
            return self.digits.clear();
        };
        let dropped = self.digits.split_off(kept.min(self.digits.len()));
        self.digits.resize(kept, 0);
        let is_half = dropped.first() == Some(&5) && dropped[1..].iter().all(|&digit| digit == 0);
        let stays_even =
            half_to_even && is_half && self.digits.last().is_none_or(|last| last % 2 == 0);
        if dropped.first().is_some_and(|&first| first >= 5) && !stays_even {
            let nines = self.digits.iter().rev().take_while(|&&digit| digit == 9).count();
            self.digits[kept - nines..].fill(0);
            match (kept - nines).checked_sub(1) {
                Some(last) => self.digits[last] += 1,
                None => self.digits.insert(0, 1),
            }
        }
    }

    pub fn written(&self, decimal: char) -> String {
        let digits: String = self.digits.iter().map(|digit| char::from(b'0' + digit)).collect();
        let Ok(decimals @ 1..) = usize::try_from(self.decimals) else {
            let zeros = "0".repeat(self.decimals.unsigned_abs() as usize);
            return if self.is_zero() { "0".into() } else { digits + &zeros };
        };
        let padded = "0".repeat((decimals + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = padded.split_at(padded.len() - decimals);
        format!("{whole}{decimal}{fraction}")
    }
}
