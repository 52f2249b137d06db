//! The `retally` executable.

mod allocator;

fn main() -> std::process::ExitCode {
    retally::run()
}
