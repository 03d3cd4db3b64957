//! JSON as text: quoting it in an error, and sizing it up before it is parsed.

use serde_json::Value;

/// A caller's text as an error shows it: in quotes, and short.
pub fn quoted(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(60)];
    format!("{}{}", Value::from(start), if start.len() < text.len() { "…" } else { "" })
}

/// About how many values a JSON text has. Parsed, each takes some fifty times the room of its
/// shortest text, so a front door counts them first.
#[doc(hidden)]
pub fn count_json_values(json: &[u8]) -> usize {
    let (mut bytes, mut is_in_string, mut values) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b',' | b'[' | b'{' if !is_in_string => values += 1,
            _ => {}
        }
    }
    values
}
