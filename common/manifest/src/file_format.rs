//! A kind of file that a plugin teaches `read`, `grep` and `search`.

use serde::{Deserialize, Serialize};

use crate::Capabilities;

const MAX_EXTENSIONS: usize = 20;
const MAX_EXTENSION_BYTES: usize = 20;

/// An exported `func(content: list<u8>) -> result<string, string>`, which gives a file as Markdown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileFormat {
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
    /// The exported interface that holds the function. None if the world exports it directly.
    pub interface: Option<String>,
    pub function: String,
}

impl FileFormat {
    /// `asks` are those of its plugin.
    pub(crate) fn check(&self, asks: &Capabilities) -> Result<(), String> {
        let is_plain = |it: &String| {
            (1..=MAX_EXTENSION_BYTES).contains(&it.len())
                && !it.starts_with('.')
                && it.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-'))
        };
        let Capabilities { memory_mib, timeout_ms, .. } = *asks;
        if *asks != (Capabilities { memory_mib, timeout_ms, ..Capabilities::default() }) {
            // It sees files that it has not been granted, so it must have no way to pass them on.
            Err("a plugin that adds a file format may ask only for memory and time. Move the tools that need more to another plugin".into())
        } else if !(1..=MAX_EXTENSIONS).contains(&self.extensions.len())
            || !self.extensions.iter().all(is_plain)
        {
            Err(format!(
                "a file format must have 1 to {MAX_EXTENSIONS} `extensions`, in lower case and without the dot"
            ))
        } else {
            Ok(())
        }
    }
}
