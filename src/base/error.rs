//! The one error type.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options make no sense, alone or together.
    Usage,
    /// Input or stored data is malformed, damaged or past a limit.
    Data,
    /// Input may be sound, but is not what the options say, as when no record has the field.
    Unsuited,
    /// The operating system refused an operation.
    Io,
    /// The job does not fit the memory cap.
    Memory,
    /// The reader of the output has gone.
    Closed,
    /// The job was cancelled.
    Cancelled,
    /// A mapper, combiner or reducer failed or panicked.
    Task,
}

/// A failure, with a message that names the file, the place and the cause.
#[derive(Clone)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    /// An error of any kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    /// Options that make no sense.
    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// Malformed or damaged data.
    pub fn data(message: impl Display) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// A failure in your own mapper, combiner or reducer.
    pub fn task(message: impl Display) -> Self {
        Self::new(ErrorKind::Task, message)
    }

    /// A failed operation, worded "cannot `action` `path`: cause".
    ///
    /// An [`Error`] that travelled inside `cause`, through a `Read` or `Write`, comes out unchanged.
    #[cold]
    pub fn io(action: &str, path: impl AsRef<Path>, cause: io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause| {
            let closed = cause.kind() == io::ErrorKind::BrokenPipe;
            let kind = if closed { ErrorKind::Closed } else { ErrorKind::Io };
            Self::new(kind, format_args!("cannot {action} {}: {cause}", path.as_ref().display()))
        })
    }

    /// The same error, with `place` in front of its message.
    #[must_use]
    pub fn at(self, place: impl Display) -> Self {
        Self::new(self.kind(), format_args!("{place}: {self}"))
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.1)
    }
}

/// The message too, as that is what `main` prints of an error that it returns.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause| Self::new(ErrorKind::Io, cause))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
