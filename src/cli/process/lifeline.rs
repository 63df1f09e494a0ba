//! Ending with the program that started the command, even if that is killed outright.

use std::{env, fs, io, thread};

use tallymill::{Error, Result};

/// Names a pipe whose writing end the caller keeps open for as long as it wants the work.
const VARIABLE: &str = "TALLYMILL_LIFELINE";

/// If a lifeline is named, acts as on SIGTERM once it is closed.
pub fn hold() -> Result<()> {
    let Some(path) = env::var_os(VARIABLE) else { return Ok(()) };
    let mut pipe = fs::File::open(&path).map_err(|cause| Error::io("open the lifeline", &path, cause))?;
    thread::Builder::new().name("lifeline".into()).stack_size(128 << 10).spawn(move || {
        let _ = io::copy(&mut pipe, &mut io::sink());
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(libc::getpid(), libc::SIGTERM) };
    })?;
    Ok(())
}
