//! Dying tidily, and soon, on SIGINT, SIGTERM and SIGHUP.
//!
//! The signals are blocked rather than handled, so one that arrives stays pending, and any thread can see it
//! from that instant. Long loops ask [`check`] and unwind, which cleans up. One that is stuck, say in a write
//! to a pipe, is not waited for beyond [`GRACE`].

use std::time::Duration;
use std::{mem, process, ptr, thread};

use tallymill::{Error, ErrorKind, Result};

use crate::terminal;

const FATAL: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
const POLL: Duration = Duration::from_millis(100);
const GRACE: Duration = Duration::from_millis(500);
const LAST_WRITE: Duration = Duration::from_millis(30);

/// Holds back the signals, but for those that the parent chose to ignore, as `nohup` does.
///
/// Threads inherit this, so it must come before the first of them.
pub fn listen() -> Result<()> {
    // SAFETY: no handler is installed. A write past `ulimit -f` now fails with an error that can be reported.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    mask(libc::SIG_BLOCK, FATAL.into_iter().filter(|&signal| !is_ignored(signal)));
    thread::Builder::new().name("signals".into()).stack_size(128 << 10).spawn(|| {
        while pending().is_none() {
            thread::sleep(POLL);
        }
        thread::sleep(GRACE);
        // On a thread of its own, since a terminal that has been paused would hold it up.
        let _ = thread::Builder::new().spawn(terminal::give_up_screen);
        thread::sleep(LAST_WRITE);
        die_if_caught();
    })?;
    Ok(())
}

/// Fails once a signal has arrived.
pub fn check() -> Result<()> {
    pending().map_or(Ok(()), |_| Err(Error::new(ErrorKind::Cancelled, "interrupted")))
}

/// Ends the process by the signal that has arrived, if any, so that a calling script stops too.
pub fn die_if_caught() {
    if let Some(signal) = pending() {
        mask(libc::SIG_UNBLOCK, [signal]);
        // The first process of a container outlives a signal that it does not handle.
        process::exit(128 + signal);
    }
}

fn mask(how: i32, signals: impl IntoIterator<Item = i32>) {
    // SAFETY: zeros are a valid `sigset_t`, and every pointer is to it or null.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(how, &set, ptr::null_mut());
    }
}

fn pending() -> Option<i32> {
    // SAFETY: zeros are a valid `sigset_t`, and every pointer is to it.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigpending(&mut set);
        FATAL.into_iter().find(|&signal| libc::sigismember(&set, signal) == 1)
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
