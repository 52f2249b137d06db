//! Turns dates into ISO 8601, whether people wrote them or a binary format counted them.

use std::borrow::Cow;

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Span};

use super::number::is_digits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// A date that is not in ISO 8601, such as `03/04/2026 9:30`, `3 Apr 2026` or `2026/04/03`.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    day_first: Option<Date>,
    month_first: Option<Date>,
    time: Option<Time>,
    /// The year has two digits, so the cell alone does not show which number it is.
    pub short_year: bool,
}

impl Written {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 40 || !text.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let mark = text.chars().find(|c| !c.is_ascii_digit()).filter(|c| "/.- ".contains(*c))?;
        let mut parts = text.splitn(3, mark);
        let (first, second, rest) = (parts.next()?, parts.next()?, parts.next()?);
        let (third, time) = match rest.split_once([' ', 'T']) {
            Some((third, time)) => (third, Some(time_of_day(time)?)),
            None => (rest, None),
        };
        let short_year = first.len() <= 2 && third.len() == 2 && mark == '/';
        let year_first = first.len() == 4;
        let year = if year_first { first } else { third };
        if !is_digits(year) || year.len() != 4 && !short_year {
            return None;
        }
        let date = &text[..first.len() + second.len() + third.len() + 2];
        // `strptime` knows each month by three letters or in full, and September also has four.
        let date = match second.eq_ignore_ascii_case("sept") {
            true => Cow::Owned(date.replacen(second, "Sep", 1)),
            false => Cow::Borrowed(date),
        };
        let (mark, year) = (mark as u8, if short_year { b'y' } else { b'Y' });
        let read = |[a, b, c]: [u8; 3]| {
            Date::strptime([b'%', a, mark, b'%', b, mark, b'%', c], &*date).ok()
        };
        let month = match second.len() {
            _ if is_digits(second) => b'm',
            3 => b'b',
            _ if second.eq_ignore_ascii_case("sept") => b'b',
            _ => b'B',
        };
        let (day_first, month_first) = match (month, year_first) {
            (b'm', _) if mark == b' ' || year_first && mark == b'-' => return None,
            (b'm', false) => (read([b'd', b'm', year]), read([b'm', b'd', year])),
            (_, false) => [read([b'd', month, year]); 2].into(),
            (_, true) => [read([year, month, b'd']); 2].into(),
        };
        day_first.or(month_first).map(|_| Self { day_first, month_first, time, short_year })
    }

    pub fn date(&self, order: Order) -> Option<Date> {
        match order {
            Order::DayFirst => self.day_first,
            Order::MonthFirst => self.month_first,
        }
    }

    pub fn iso(&self, order: Order) -> Option<String> {
        let date = self.date(order)?;
        Some(self.time.map_or_else(|| date.to_string(), |time| date.to_datetime(time).to_string()))
    }
}

/// Whether a cell is a date or a time of day, in ISO 8601 or as people write them.
pub fn is_date_or_time(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains(['-', '/', '.', ':', ' '])
        && (text.parse::<Date>().is_ok()
            || Written::parse(text).is_some()
            || time_of_day(text).is_some())
}

fn time_of_day(text: &str) -> Option<Time> {
    let formats = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
    formats.iter().find_map(|format| Time::strptime(format, text.trim()).ok())
}

/// The unit in which a format counts time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tick {
    Months(i64),
    Days(i64),
    Nanoseconds(i64),
}

impl Tick {
    /// The date, or date and time, so many ticks after 1970 began; `None` past the calendar.
    pub fn after_epoch(self, count: impl Into<i128>) -> Option<String> {
        const EPOCH: Date = Date::constant(1970, 1, 1);
        const BILLION: i128 = 1_000_000_000;
        let (Tick::Months(size) | Tick::Days(size) | Tick::Nanoseconds(size)) = self;
        let total = count.into().checked_mul(size.into())?;
        let span = match self {
            Tick::Months(_) => Span::new().try_months(i64::try_from(total).ok()?),
            Tick::Days(_) => Span::new().try_days(i64::try_from(total).ok()?),
            Tick::Nanoseconds(_) => {
                let elapsed = SignedDuration::new(
                    (total / BILLION).try_into().ok()?,
                    (total % BILLION) as i32,
                );
                return Some(EPOCH.at(0, 0, 0, 0).checked_add(elapsed).ok()?.to_string());
            }
        };
        Some(EPOCH.checked_add(span.ok()?).ok()?.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_order_gives_its_own_reading() {
        for (text, day_first, month_first) in [
            ("03/04/2026", Some("2026-04-03"), Some("2026-03-04")),
            ("31.01.2024 9:05", Some("2024-01-31T09:05:00"), None),
            ("1/31/99 12:30:15 AM", None, Some("1999-01-31T00:30:15")),
            ("2026/04/03", Some("2026-04-03"), Some("2026-04-03")),
            ("3 Sept 2026", Some("2026-09-03"), Some("2026-09-03")),
            ("2026-04-03", None, None),
            ("30/02/2026", None, None),
            ("1.2.10", None, None),
        ] {
            let read = |order| Written::parse(text).and_then(|written| written.iso(order));
            assert_eq!(read(Order::DayFirst).as_deref(), day_first, "{text}");
            assert_eq!(read(Order::MonthFirst).as_deref(), month_first, "{text}");
        }
    }
}
