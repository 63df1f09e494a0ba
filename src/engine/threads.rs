//! Running work on several threads, so that one failure stops them all.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};

/// Runs `work`, turning a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::task(format_args!("a task panicked: {message}")))
    })
}

pub fn spawn_failure(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format_args!("cannot start a thread: {cause}; lower --threads"))
}

/// Runs `work` on each item at once, the first on this thread. A failure cancels the job and is returned.
pub fn parallel<T: Send>(
    context: &Context,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let stop = |_: &Error| context.cancel();
    let run = &|item| guarded(|| work(item)).inspect_err(stop);
    let mut items = items.into_iter();
    let Some(first) = items.next() else { return Ok(()) };
    let results: Vec<_> = thread::scope(|scope| {
        let spawn =
            |item| thread::Builder::new().spawn_scoped(scope, move || run(item)).map_err(spawn_failure);
        let others: Vec<_> = items.map(|item| spawn(item).inspect_err(stop)).collect();
        let joined = others.into_iter().map(|other| other?.join().expect("panics are caught"));
        std::iter::once(run(first)).chain(joined).collect()
    });
    // The cause, rather than the cancellations that followed from it.
    let failures = results.into_iter().filter_map(Result::err);
    failures.min_by_key(|error| error.kind() == ErrorKind::Cancelled).map_or(Ok(()), Err)
}
