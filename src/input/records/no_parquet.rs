//! What stands in for Parquet in a build without it.

use std::sync::Arc;

use super::Cutter;
use crate::base::error::{Error, ErrorKind, Result};
use crate::input::decode::Stored;
use crate::input::rules::Rules;

pub fn count_row_groups(_: &Stored, _: &Rules) -> Result<u64> {
    Ok(1)
}

pub fn open(_: Stored, _: Option<usize>, _: Option<u64>, _: &Arc<Rules>) -> Result<(Box<dyn Cutter>, usize)> {
    Err(Error::new(
        ErrorKind::Unsuited,
        "this build cannot read Parquet; build it with the `parquet` feature",
    ))
}
