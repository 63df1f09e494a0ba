//! Dying tidily, and soon, on SIGINT, SIGTERM and SIGHUP.
//!
//! A caught signal is only noted. Long loops ask [`check`] and unwind, which cleans up. One that is stuck, say
//! in a read from a pipe, is not waited for beyond [`GRACE`].

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, process, ptr, thread};

use signal_hook::iterator::Signals;
use tallymill::{Error, ErrorKind, Result};

use crate::terminal;

pub const GRACE: Duration = Duration::from_millis(450);
const LAST_WRITE: Duration = Duration::from_millis(30);

static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// Starts catching the signals, but for those that the parent chose to ignore, as `nohup` does.
pub fn listen() -> Result<()> {
    // SAFETY: no handler is installed. A write past `ulimit -f` now fails with an error that can be reported.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let fatal = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
    let mut signals = Signals::new(fatal.into_iter().filter(|&signal| !is_ignored(signal)))?;
    thread::Builder::new().name("signals".into()).stack_size(128 << 10).spawn(move || {
        if let Some(signal) = signals.forever().next() {
            CAUGHT.store(signal, Relaxed);
            thread::sleep(GRACE);
            // On a thread of its own, since a terminal that has been paused would hold it up.
            let _ = thread::Builder::new().spawn(terminal::give_up_screen);
            thread::sleep(LAST_WRITE);
            die_if_caught();
        }
    })?;
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Fails once a signal has been caught.
pub fn check() -> Result<()> {
    if CAUGHT.load(Relaxed) == 0 { Ok(()) } else { Err(Error::new(ErrorKind::Cancelled, "interrupted")) }
}

/// Ends the process by the signal that was caught, if any, so that a calling script stops too.
pub fn die_if_caught() {
    let signal = CAUGHT.load(Relaxed);
    if signal != 0 {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        // The first process of a container cannot be ended by its own signal.
        process::exit(128 + signal);
    }
}
