//! Tells the crate which compiler and target built it, for the report's `runtime`.

use std::env;
use std::process::Command;

fn main() {
    let from_cargo = |name| env::var(name).expect("cargo sets this for build scripts");
    let rustc = Command::new(from_cargo("RUSTC")).arg("--version").output().expect("rustc runs");
    let version = String::from_utf8_lossy(&rustc.stdout);
    println!("cargo::rustc-env=RETALLY_RUSTC={}", version.split(' ').nth(1).unwrap_or_default());
    println!("cargo::rustc-env=RETALLY_TARGET={}", from_cargo("TARGET"));
    println!("cargo::rerun-if-changed=build.rs");
}
