//! Removes temporary files when a signal, such as Ctrl-C's, ends the process.

use std::ffi::c_int;
use std::io;

use retally_store::durable;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Starts the thread that waits for a signal. The process still dies of that signal.
pub fn clean_up_on_signals() -> io::Result<()> {
    let ending = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    // With SIGXFSZ caught, a write past `ulimit -f` fails as on a full disk.
    let mut signals = Signals::new(ending.chain([SIGXFSZ]))?;
    let wait = move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            durable::remove_temporaries_before_exit();
            _ = emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Whether the parent asked for a signal to be ignored, as `nohup` does.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
