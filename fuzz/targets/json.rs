//! JSON in every layout, and against serde_json.

#![no_main]

use serde_json::Value;
use tallymill_fuzz::{read, read_alike, stretched};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_alike(".json", &stretched(bytes), |input| input.fields(["text", "a.b"]));
    if let Ok(Value::Object(object)) = serde_json::from_slice(bytes)
        && let Some(Value::String(text)) = object.get("text")
    {
        // A record is given without its last line end.
        let line = text.strip_suffix('\n').unwrap_or(text);
        let expected = line.strip_suffix('\r').unwrap_or(line);
        assert_eq!(read(".json", bytes).unwrap().records, [expected.as_bytes()]);
    }
});
