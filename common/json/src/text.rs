//! JSON as text: quoting it in an error, and sizing it up and mending it before it is parsed.

use std::borrow::Cow;

use serde_json::Value;

/// Of one MCP message on stdin: room for a file at the default size limit, with its escapes.
pub const MAX_MESSAGE_BYTES: u64 = 256 << 20;
pub const MAX_MESSAGE_VALUES: usize = 500_000;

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

/// A JSON text as Unicode, with U+FFFD in place of what is not. It is borrowed if nothing was wrong.
pub fn repaired(json: &[u8]) -> Cow<'_, str> {
    without_lone_surrogates(String::from_utf8_lossy(json))
}

/// Replaces each escape that is half of a surrogate pair with `\ufffd`.
fn without_lone_surrogates(mut json: Cow<'_, str>) -> Cow<'_, str> {
    let unit = |json: &str, at: usize| {
        u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (json.as_bytes()[at], unit(&json, at)) {
            (_, Some(0xD800..=0xDBFF)) if matches!(unit(&json, at + 6), Some(0xDC00..=0xDFFF)) => {
                12
            }
            (_, Some(0xD800..=0xDFFF)) => {
                json.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            (b'\\', _) => 2,
            _ => 1,
        };
    }
    json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let repaired =
            without_lone_surrogates(r"\ud83d\ude00 \\ud83d é\ud83d \ude00\ud83d\u0041 \".into());
        assert_eq!(repaired, r"\ud83d\ude00 \\ud83d é\ufffd \ufffd\ufffd\u0041 \");
    }
}
