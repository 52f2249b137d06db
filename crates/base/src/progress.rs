//! Lets long-running work report its progress. Nothing here prints.

/// What a task's progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    /// A plural noun, such as "chunks".
    Items(&'static str),
}

/// Where long work reports its progress and its warnings.
pub trait Progress: Sync {
    /// Begins a piece of work, which ends when the task is dropped. Quick work is never shown.
    fn start(&self, label: &str, total: Option<u64>, unit: Unit) -> Box<dyn Task>;

    fn warn(&self, message: &str);
}

/// One piece of work in progress.
pub trait Task: Send + Sync {
    fn advance(&self, amount: u64);
}

/// Discards all progress and warnings.
pub struct Silent;

impl Progress for Silent {
    fn start(&self, _: &str, _: Option<u64>, _: Unit) -> Box<dyn Task> {
        Box::new(Silent)
    }

    fn warn(&self, _: &str) {}
}

impl Task for Silent {
    fn advance(&self, _: u64) {}
}
