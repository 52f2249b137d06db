//! The data as the search sees it: frames of groups and measures, and the facts that they hold.

mod built;
mod derive;
mod dimension;
mod fact;
mod frame;
mod index;
mod joins;
mod logs;
mod means;
mod metrics;
mod parts;
mod pool;
mod quantity;
mod quotients;
mod scope;
mod spelled;
mod summary;
mod two_groups;

pub use built::{Scripted, count_distinct, scripted};
pub use derive::{Derived, Recipe, derived_tables, is_identifier, is_repeat};
pub use dimension::Dimension;
pub use fact::{End, Fact, Interval, Stat};
pub use frame::{Frame, Loaded, MeasureKind, ROWS};
pub use index::Effort;
pub use joins::{REFERENCES, joins};
pub use metrics::{large_sample_errors, number_in};
pub use pool::Pool;
pub use quantity::{
    Op, Quantity, Term, Versus, Wording, comparison, condition, grouped, identifier,
};
pub use quotients::{MOST_DECIMALS, decimals, rounding_error};
pub use scope::{Level, Scope};
pub use two_groups::Test;
