//! Signs a report, and decides whether a release may rest on one.

mod comparison;
pub mod gate;
mod signature;
mod signers;

pub use signature::{Key, beside, fingerprint};
pub use signers::Signers;
