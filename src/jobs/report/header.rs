//! The sink of a text table, which may open with the names of its columns.

use std::path::PathBuf;

use super::{Docs, Format};
use crate::{Context, Encoder, Output, Result, Sink};

pub struct Headed {
    pub output: Output,
    pub format: Format,
    pub docs: Docs,
}

impl Sink for Headed {
    fn paths(&self) -> Vec<PathBuf> {
        self.output.paths()
    }

    fn open(&mut self, context: &Context) -> Result<()> {
        self.output.open(context)
    }

    fn begin(&mut self, context: &Context) -> Result<()> {
        self.output.begin(context)?;
        let header: &[u8] = match (self.format, self.docs.present(context)) {
            (Format::Tsv, true) => b"token\tcount\tdocs\n",
            (Format::Csv, true) => b"token,count,docs\n",
            (Format::Csv, false) => b"token,count\n",
            _ => return Ok(()),
        };
        let Some(mut encoder) = self.output.encoder(context)? else { return self.output.write(header) };
        let mut encoded = Vec::new();
        encoder.encode(header, &mut encoded)?;
        self.output.write(&encoded)
    }

    fn encoder(&mut self, context: &Context) -> Result<Option<Box<dyn Encoder>>> {
        self.output.encoder(context)
    }

    fn write(&mut self, piece: &[u8]) -> Result<()> {
        self.output.write(piece)
    }

    fn finish(&mut self) -> Result<()> {
        self.output.finish()
    }
}
