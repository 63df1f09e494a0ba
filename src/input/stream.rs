//! The life of a split: opened, let in, taken back to where a checkpoint left it, and cut to its end.

use std::sync::Arc;

use super::buffer::Workspace;
use super::decode::Progress;
use super::open::{Opened, located};
use super::origin::shown;
use super::plan::Split;
use super::records::{Cutter, Piece};
use super::rules::Rules;
use crate::base::error::{Error, ErrorKind, Result};

pub struct Stream {
    pub split: Split,
    /// Pieces before this offset have been counted already.
    resume_at: u64,
    /// `None` until it is opened.
    progress: Option<Arc<Progress>>,
    appetite: usize,
    opened: Option<Result<Opened>>,
    cutter: Option<Box<dyn Cutter>>,
}

impl Stream {
    pub fn new(split: Split, resume_at: u64) -> Self {
        Self { split, resume_at, progress: None, appetite: 0, opened: None, cutter: None }
    }

    pub fn is_open(&self) -> bool {
        self.progress.is_some()
    }

    /// The memory that its decoder may come to need; known once it is open.
    pub fn appetite(&self) -> usize {
        self.appetite
    }

    pub fn offset(&self) -> u64 {
        self.cutter.as_ref().map_or(0, |cutter| cutter.offset()).max(self.resume_at)
    }

    /// Opens the file and looks at its first bytes. Any error waits for [`Self::next`].
    pub fn open(&mut self, rules: &Arc<Rules>) {
        let open_ended = self.split.size.is_none() || self.split.quota.is_some();
        let progress = Progress::new(&rules.context, self.split.weight(), open_ended);
        let opened = Opened::new(&self.split, progress.clone(), rules);
        self.appetite = opened.as_ref().map_or(0, |&(_, appetite)| appetite);
        self.opened =
            Some(opened.map(|(opened, _)| opened).map_err(|error| located(error, &self.split.path)));
        self.progress = Some(progress);
    }

    /// Cuts the next piece into `work`.
    pub fn next(&mut self, work: &mut Workspace<'_>, rules: &Arc<Rules>) -> Result<Option<Piece>> {
        loop {
            let replaying = self.cutter.as_ref().map_or(0, |cutter| cutter.offset()) < self.resume_at;
            match self.cut(work, if replaying { self.resume_at } else { u64::MAX }, rules) {
                Ok(Some(_)) if replaying => {}
                Ok(None) if replaying && !rules.skip_bad => {
                    let message = "it ends before the place where the checkpoint left it";
                    return Err(Error::new(ErrorKind::Unsuited, message).at(shown(&self.split.path)));
                }
                Ok(None) => {
                    // A sample stands only for what it took.
                    if self.split.quota.is_none() {
                        self.progress.iter().for_each(|progress| progress.reach(1, 1));
                    }
                    return Ok(None);
                }
                Ok(piece) => return Ok(piece),
                // Damage before that place was counted when it was first met.
                Err(error) if error.kind() == ErrorKind::Data && replaying && self.has_members() => {}
                Err(error) if error.kind() == ErrorKind::Data => {
                    rules.lose("the rest of that file", error)?
                }
                Err(error) => return Err(error),
            }
            work.clear();
        }
    }

    fn has_members(&self) -> bool {
        self.cutter.as_ref().is_some_and(|cutter| cutter.has_members())
    }

    fn cut(&mut self, work: &mut Workspace<'_>, stop: u64, rules: &Arc<Rules>) -> Result<Option<Piece>> {
        if let Some(opened) = self.opened.take() {
            self.cutter = Some(opened?.into_cutter(&self.split, work, rules)?);
        }
        self.cutter.as_mut().map_or(Ok(None), |cutter| cutter.next(work, stop))
    }
}
