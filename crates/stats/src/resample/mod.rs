//! Other tools' random streams, resampling plans and interval rules. No I/O and no SQL.
//!
//! A [`Plan`] says what is drawn, a [`Dealer`] deals a [`Stream`]'s draws to resamples, a
//! [`Source`] such as the [`Engine`] evaluates them, and a [`Bootstrap`] reads the interval.

mod analytic;
mod bands;
mod bca;
mod bootstrap;
mod bounds;
mod convention;
mod draw;
mod endpoint;
mod engine;
mod general;
mod kernel;
mod plan;
mod stream;
mod tally;

pub use analytic::analytic;
pub use bootstrap::{Bootstrap, Recipe, Source};
pub use bounds::{Bands, Bounds, FEWEST_RESAMPLES, Histogram};
pub use convention::{Discard, Draws, Endpoints, Method, Order, Replay, Rng, Undefined};
pub use draw::Dealer;
pub use engine::{Aggregate, Engine, Formula};
pub use plan::Plan;
pub use stream::Stream;
