//! Documents, and the files that hold them.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::input::Input;

/// Texts that hold whatever a format must quote or escape. A few are longer than a chunk.
pub fn documents(seed: u64, count: usize) -> Vec<String> {
    const ODD: [&str; 10] = ["\"", ",", "\t", "\n", "\\", "é", "日本", "😀", "\u{1}", "},{"];
    let mut state = seed;
    let mut below = move |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    };
    let document = |number: usize| {
        let words = if below(150) == 0 { 15_000 } else { below(80) };
        let word = |_| match below(8) {
            0 => ODD[below(ODD.len() as u64) as usize].to_owned(),
            _ => format!("w{} ", below(5000)),
        };
        format!("d{number} {}.", (0..words).map(word).collect::<String>())
    };
    (0..count).map(document).collect()
}

/// File names, whose extensions [`encode`] follows.
pub fn forms() -> Vec<&'static str> {
    "txt jsonl array.json pretty.json csv tsv wet txt.utf16 txt.gz jsonl.gz csv.zst txt.xz jsonl.bz2 wet.lz4 \
     txt.deflate txt.snappy txt.tar jsonl.tar.gz csv.zip jsonl.gz.tar txt.zip.tar.zst"
        .split(' ')
        .collect()
}

/// The records of a file of this form.
pub fn records(form: &str, documents: &[String]) -> Vec<String> {
    if form == "tsv" {
        // A quoted cell with tabs and line breaks could as well be rows with bare quotes.
        return documents.iter().map(|text| text.replace('\t', " ")).collect();
    }
    if !form.starts_with("txt") {
        return documents.to_vec();
    }
    documents.iter().flat_map(|text| text.split('\n')).map(Into::into).collect()
}

fn fed<W: Write>(mut writer: W, bytes: &[u8]) -> W {
    writer.write_all(bytes).unwrap();
    writer
}

pub fn compress(suffix: &str, bytes: &[u8]) -> Vec<u8> {
    let fast = flate2::Compression::fast();
    match suffix {
        "gz" => fed(flate2::write::GzEncoder::new(vec![], fast), bytes).finish().unwrap(),
        "deflate" => fed(flate2::write::ZlibEncoder::new(vec![], fast), bytes).finish().unwrap(),
        "zst" => {
            let mut encoder = zstd::Encoder::new(vec![], 1).unwrap();
            encoder.include_checksum(true).unwrap();
            fed(encoder, bytes).finish().unwrap()
        }
        "xz" => fed(liblzma::write::XzEncoder::new(vec![], 0), bytes).finish().unwrap(),
        "bz2" => {
            fed(bzip2::write::BzEncoder::new(vec![], bzip2::Compression::fast()), bytes).finish().unwrap()
        }
        "lz4" => {
            let info = lz4_flex::frame::FrameInfo::new().content_checksum(true);
            fed(lz4_flex::frame::FrameEncoder::with_frame_info(info, vec![]), bytes).finish().unwrap()
        }
        "snappy" => {
            let packed = snap::raw::Encoder::new().compress_vec(bytes).unwrap();
            let lengths = [bytes.len(), packed.len()].map(|length| (length as u32).to_be_bytes());
            if bytes.is_empty() { vec![0; 4] } else { [lengths.as_flattened(), &packed].concat() }
        }
        other => panic!("no codec {other}"),
    }
}

pub fn archive(kind: &str, members: &[(String, Vec<u8>)]) -> Vec<u8> {
    if kind == "zip" {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in members {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        return zip.finish().unwrap().into_inner();
    }
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

/// A file of this form. A compressed one has two members, and so has an archive.
pub fn encode(form: &str, documents: &[String]) -> Vec<u8> {
    let each = |spell: &dyn Fn(&String) -> String| documents.iter().map(spell).collect::<String>();
    let object = |text: &String| json!({"meta": {"text": [1.5, null]}, "text": text, "id": 7});
    let table = |gap: char, tab: &str| {
        format!("id{gap}text{gap}more\r\n")
            + &each(&|text| format!("1{gap}\"{}\"{gap}x\r\n", text.replace('"', "\"\"").replace('\t', tab)))
    };
    let warc = |kind: &str, body: &str| {
        format!("WARC/1.0\r\nWARC-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}\r\n\r\n", body.len())
    };
    match form.rsplit_once('.').unwrap_or(("", form)) {
        (_, "txt") => each(&|text| format!("{text}\n")).into(),
        (_, "jsonl") => each(&|text| format!("{}\n", object(text))).into(),
        ("pretty", _) => each(&|text| format!("{:#}\n", object(text))).into(),
        ("array", _) => serde_json::to_vec(&documents.iter().map(object).collect::<Vec<_>>()).unwrap(),
        (_, "csv") => table(',', "\t").into(),
        (_, "tsv") => table('\t', " ").into(),
        (_, "wet") => each(&|text| warc("metadata", "WARC/1.0") + &warc("conversion", text)).into(),
        (inner, "utf16") => {
            let text = format!("\u{feff}{}", String::from_utf8(encode(inner, documents)).unwrap());
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        }
        (inner, kind @ ("tar" | "zip")) => {
            let (first, second) = documents.split_at(documents.len() / 2);
            let long = format!("{}.{inner}", "b".repeat(150));
            archive(kind, &[(format!("a.{inner}"), encode(inner, first)), (long, encode(inner, second))])
        }
        (inner, suffix) => {
            let bytes = encode(inner, documents);
            let (first, second) = bytes.split_at(bytes.len() / 3);
            [compress(suffix, first), compress(suffix, second)].concat()
        }
    }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn input(&self, name: &str, bytes: impl AsRef<[u8]>) -> Input {
        Input::new([self.write(name, bytes)])
    }

    pub fn save(&self, form: &str, documents: &[String]) -> Input {
        self.input(&format!("corpus.{form}"), encode(form, documents))
    }
}

/// A file that pyarrow wrote.
pub fn parquet(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/parquet/{name}.parquet"))
}
