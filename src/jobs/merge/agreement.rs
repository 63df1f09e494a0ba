//! Making sure that either all count files have a `docs` column, or none has.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::jobs::Format;
use crate::{Context, Error, Result};

/// Above zero once such a file has been met. They are counters so that a checkpoint keeps them.
pub const WITH_DOCS: &str = "input_with_docs";
const WITHOUT_DOCS: &str = "input_without_docs";

#[derive(Clone)]
pub struct Agreement {
    output: Format,
    /// The first file that any thread has read a row or header of.
    first: Arc<Mutex<Option<PathBuf>>>,
    /// What this thread has already checked.
    has_docs: Option<bool>,
}

impl Agreement {
    pub fn new(output: Format) -> Self {
        Self { output, first: Arc::default(), has_docs: None }
    }

    /// Fails unless all input so far is like the file at `path`.
    pub fn check(&mut self, path: &Path, has_docs: bool, context: &Context) -> Result<()> {
        if self.has_docs == Some(has_docs) {
            return Ok(());
        }
        let counter = |has_docs| context.counter(if has_docs { WITH_DOCS } else { WITHOUT_DOCS });
        let mut first = self.first.lock().unwrap_or_else(PoisonError::into_inner);
        if counter(!has_docs).get() > 0 {
            let other = match first.as_deref() {
                Some(first) if first != path && first != "-" => first.display().to_string(),
                _ => "earlier input".into(),
            };
            let (this, that) = if has_docs { ("a", "none") } else { ("no", "one") };
            return Err(Error::data(format_args!(
                "there is {this} docs column here, and {other} has {that}; count all or none with --doc-freq"
            )));
        }
        if has_docs {
            self.output.check_docs()?;
        }
        if first.is_none() {
            *first = Some(path.to_owned());
            counter(has_docs).add(1);
        }
        self.has_docs = Some(has_docs);
        Ok(())
    }
}
