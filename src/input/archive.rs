//! An archive, cut member by member.

use std::path::Path;
use std::sync::Arc;

use super::buffer::Workspace;
use super::decode::Members;
use super::format::Name;
use super::layers::Layers;
use super::list::Mixture;
use super::open::{self, located};
use super::origin::shown;
use super::records::{Cutter, Piece};
use super::rules::Rules;
use crate::base::error::{Error, Result};

/// An archive can be made to hold itself.
const DEEPEST: usize = 8;

pub struct Archive<M> {
    members: M,
    path: Arc<Path>,
    current: Option<Box<dyn Cutter>>,
    /// The decoded bytes of the members before it.
    base: u64,
    quota: Option<u64>,
    depth: usize,
    mixture: Mixture,
    rules: Arc<Rules>,
}

impl<M: Members> Archive<M> {
    pub fn new(
        members: M,
        path: Arc<Path>,
        quota: Option<u64>,
        depth: usize,
        rules: &Arc<Rules>,
    ) -> Result<Self> {
        if depth == DEEPEST {
            return Err(Error::data(format_args!("archives are nested more than {DEEPEST} deep")));
        }
        let (mixture, rules) = (Mixture::default(), rules.clone());
        Ok(Self { members, path, current: None, base: 0, quota, depth, mixture, rules })
    }

    fn open_next(&mut self) -> Result<Option<Box<dyn Cutter>>> {
        let rules = &self.rules;
        let quota = self.quota.map(|quota| quota.saturating_sub(self.base));
        while quota != Some(0)
            && let Some((inner, is_link)) =
                self.members.advance().map_err(|error| located(error, &self.path))?
        {
            let path: Arc<Path> = self.path.join(inner.strip_prefix("/").unwrap_or(&inner)).into();
            let name = Name::new(&inner, rules, true);
            let format = name.format;
            if !rules.filter.admits_member(&path, &inner, format.is_some_and(|format| format.is_archive())) {
                continue;
            }
            if is_link {
                rules.context.warn(format_args!("passed over {}, which is only a link", shown(&path)));
                continue;
            }
            let failed = |error| located(error, &path);
            let mut layers =
                Layers::of_member(path.clone(), name, self.members.content().map_err(failed)?, rules);
            if !layers.source.peek(1).map_err(failed)?.is_empty() {
                self.mixture.note(&inner, format, rules);
                self.mixture.check(&self.path)?;
            }
            return open::whole(layers, quota, self.depth + 1, rules).map(Some).map_err(failed);
        }
        Ok(None)
    }
}

impl<M: Members> Cutter for Archive<M> {
    fn next(&mut self, work: &mut Workspace<'_>, stop: u64) -> Result<Option<Piece>> {
        loop {
            if let Some(member) = &mut self.current {
                if let Some(piece) = member.next(work, stop.saturating_sub(self.base))? {
                    return Ok(Some(piece));
                }
                (self.base, self.current) = (self.offset(), None);
                work.clear();
            }
            self.current = self.open_next()?;
            if self.current.is_none() {
                return Ok(None);
            }
        }
    }

    fn offset(&self) -> u64 {
        self.base + self.current.as_ref().map_or(0, |member| member.offset())
    }

    fn has_members(&self) -> bool {
        true
    }
}
