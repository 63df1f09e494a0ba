//! The end of a Parquet file, which has its schema and says where its columns lie.

use std::sync::Arc;

use parquet::basic::{CompressionCodec, Encoding};
use parquet::errors::Result;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::SchemaDescriptor;

const WRITER: &str = concat!("tallymill version ", env!("CARGO_PKG_VERSION"));

/// The bytes of one column of a row group, before and after compression.
#[derive(Clone, Copy, Default)]
pub struct ColumnSize {
    pub raw: u64,
    pub stored: u64,
}

#[derive(Default)]
pub struct Footer {
    /// Many readers handle unsigned columns badly, so they are used only where a number needs it.
    pub unsigned: bool,
    rows: Vec<u64>,
    sizes: Vec<ColumnSize>,
}

impl Footer {
    pub fn add_group(&mut self, rows: u64, sizes: &[ColumnSize]) {
        self.rows.push(rows);
        self.sizes.extend_from_slice(sizes);
    }

    /// What `encode` needs: the library copies the metadata once, and then writes it.
    pub fn memory(&self) -> usize {
        self.sizes.len() * 3 * size_of::<ColumnChunkMetaData>()
    }

    /// The footer of a file whose first row group begins at `start`.
    pub fn encode(&self, columns: usize, start: usize) -> Result<Vec<u8>> {
        let sign = if self.unsigned { "(INTEGER(64, false))" } else { "" };
        let numbers = ["count", "docs"].map(|name| format!("required int64 {name} {sign};"));
        let numbers = numbers[..columns - 1].concat();
        let message = format!("message counts {{ required binary token (STRING); {numbers} }}");
        let schema = Arc::new(SchemaDescriptor::new(Arc::new(parse_message_type(&message)?)));

        let mut offset = start as i64;
        let mut groups = Vec::with_capacity(self.rows.len());
        for (&rows, sizes) in self.rows.iter().zip(self.sizes.chunks(columns)) {
            let mut group = RowGroupMetaData::builder(schema.clone())
                .set_num_rows(rows as i64)
                .set_file_offset(offset)
                .set_total_byte_size(sizes.iter().map(|size| size.raw as i64).sum());
            for (column, size) in schema.columns().iter().zip(sizes) {
                let chunk = ColumnChunkMetaData::builder(column.clone())
                    .set_compression_codec(CompressionCodec::ZSTD)
                    .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
                    .set_num_values(rows as i64)
                    .set_data_page_offset(offset)
                    .set_total_uncompressed_size(size.raw as i64)
                    .set_total_compressed_size(size.stored as i64);
                group = group.add_column_metadata(chunk.build()?);
                offset += size.stored as i64;
            }
            groups.push(group.build()?);
        }
        let rows = self.rows.iter().sum::<u64>() as i64;
        let file = FileMetaData::new(1, rows, Some(WRITER.into()), None, schema, None);
        let mut bytes = Vec::new();
        ParquetMetaDataWriter::new(&mut bytes, &ParquetMetaData::new(file, groups)).finish()?;
        Ok(bytes)
    }
}
