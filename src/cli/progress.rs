//! Progress bars on stderr, for work that lasts long enough to need one.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::console;
use retally_base::progress::{Progress, Task, Unit};
use retally_base::text::{printable, thousands};

const SHOW_AFTER: Duration = Duration::from_millis(400);
/// A log gets a plain line now and then, in place of a bar.
const LOG_EVERY: Duration = Duration::from_secs(10);

pub struct Stderr;

impl Progress for Stderr {
    fn start(&self, label: &str, total: Option<u64>, unit: Unit) -> Box<dyn Task> {
        let (label, started) = (printable(label).into_owned(), Instant::now());
        let shown = Mutex::new(Shown { bar: None, logged: started });
        Box::new(Bar { label, total, unit, started, done: AtomicU64::new(0), shown })
    }

    fn warn(&self, message: &str) {
        console::warn(message);
    }
}

struct Bar {
    label: String,
    total: Option<u64>,
    unit: Unit,
    started: Instant,
    done: AtomicU64,
    shown: Mutex<Shown>,
}

struct Shown {
    bar: Option<ProgressBar>,
    logged: Instant,
}

impl Task for Bar {
    fn advance(&self, amount: u64) {
        let done = self.done.fetch_add(amount, Relaxed) + amount;
        if self.started.elapsed() < SHOW_AFTER {
            return;
        }
        let Ok(mut shown) = self.shown.try_lock() else { return };
        if let Some(bar) = &shown.bar {
            bar.set_position(done);
        } else if std::io::stderr().is_terminal() {
            shown.bar = Some(self.draw(done));
        } else if shown.logged.elapsed() > LOG_EVERY {
            shown.logged = Instant::now();
            console::note(&self.log_line(done));
        }
    }
}

impl Bar {
    fn draw(&self, done: u64) -> ProgressBar {
        let template = match (self.unit, self.total) {
            (Unit::Bytes, Some(_)) => {
                "{msg} [{bar:24}] {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left"
            }
            (Unit::Bytes, None) => "{msg} {bytes}, {bytes_per_sec}",
            (_, Some(_)) => {
                "{msg} [{bar:24}] {human_pos}/{human_len} {prefix}, {per_sec:1}, {eta} left"
            }
            (_, None) => "{msg} {human_pos} {prefix}, {per_sec:1}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = self.total.map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.with_style(style.progress_chars("=> "))
            .with_message(self.label.clone())
            .with_prefix(if let Unit::Items(noun) = self.unit { noun } else { "" })
            .with_elapsed(self.started.elapsed())
            .with_position(done)
    }

    fn log_line(&self, done: u64) -> String {
        let rate = done as f64 / self.started.elapsed().as_secs_f64();
        let amount = |amount: u64| match self.unit {
            Unit::Bytes => HumanBytes(amount).to_string(),
            Unit::Items(_) => thousands(amount),
        };
        let pace = match self.unit {
            Unit::Bytes => format!("{}/s", amount(rate as u64)),
            Unit::Items(noun) => format!("{rate:.1} {noun}/s"),
        };
        let (label, count) = (&self.label, amount(done));
        match self.total {
            Some(total) if done > 0 => {
                let (left, total) = (total.saturating_sub(done) as f64 / rate, amount(total));
                format!("{label}: {count} of {total}, {pace}, {left:.0} s left")
            }
            _ => format!("{label}: {count}, {pace}"),
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Ok(Shown { bar: Some(bar), .. }) = self.shown.get_mut() {
            bar.finish_and_clear();
        }
    }
}
