//! Help for whoever writes a contract: init, pin and update.

pub mod amend;
pub mod suggest;
