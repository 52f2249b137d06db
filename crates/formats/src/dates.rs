//! Dates as people write them and as binary formats count them, into ISO 8601.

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
        let year = if first.len() == 4 { first } else { third };
        let year = match Some(year).filter(|year| is_digits(year))?.parse::<i16>().ok()? {
            // The century is POSIX's.
            short if short_year => short + if short < 69 { 2000 } else { 1900 },
            full if year.len() == 4 => full,
            _ => return None,
        };
        let date = |month: Option<i8>, day| Date::new(year, month?, small(day)?).ok();
        let (day_first, month_first) = match month_named(second) {
            named @ Some(_) => (date(named, first), date(named, first)),
            None if mark == ' ' || first.len() == 4 && mark == '-' => return None,
            None if first.len() == 4 => (date(small(second), third), date(small(second), third)),
            None => (date(small(second), first), date(small(first), second)),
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

fn small(digits: &str) -> Option<i8> {
    (digits.len() <= 2 && is_digits(digits)).then(|| digits.parse().ok())?
}

fn month_named(name: &str) -> Option<i8> {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let name = Some(name).filter(|name| name.len() >= 3)?.to_ascii_lowercase();
    MONTHS.split(' ').position(|month| month.starts_with(&name)).map(|index| index as i8 + 1)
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
