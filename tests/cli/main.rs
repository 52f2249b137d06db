//! Tests of the real binary, in one executable so that it is linked once.

mod bundles;
mod claims;
mod contracts;
mod extraction;
mod formats;
mod frozen;
mod functions;
mod gate;
mod init;
mod intervals;
mod judging;
mod manual;
mod overwriting;
mod printed;
mod privacy;
mod project;
mod quote_properties;
mod registration;
mod remote;
mod reports;
mod safety;
mod sql;
mod store;
mod studies;
mod update;
mod writeups;
