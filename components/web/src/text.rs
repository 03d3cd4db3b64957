//! Strings from the service.

use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Error, Visitor};

/// A string that may be `null`, or hold half a surrogate pair: the service cuts pages by UTF-16
/// units, and `String` would refuse the whole reply.
#[derive(Default)]
pub(crate) struct Text(String);

impl Text {
    /// On one line, and no longer than about `max_bytes`.
    pub(crate) fn line(&self, max_bytes: usize) -> String {
        clip(self.split_whitespace().collect::<Vec<_>>().join(" "), max_bytes)
    }
}

pub(crate) fn clip(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(Lossy)
    }
}

struct Lossy;

impl<'de> Visitor<'de> for Lossy {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_none<E: Error>(self) -> Result<Text, E> {
        Ok(Text::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Text, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Text, E> {
        Ok(Text(bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()))
    }
}
