//! Telling an address from a path, and taking it apart.

use std::fmt;

use holdall_base::{Code, Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const MAX_BYTES: usize = 4096;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `SCHEME://PART/PART#FRAGMENT`. It prints as it was typed.
#[derive(Clone, Debug)]
pub struct Address {
    text: String,
    scheme: String,
    parts: Vec<String>,
    fragment: Option<String>,
}

impl Address {
    /// None for a path. What is neither, such as a Markdown link, is an error.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let link = text
            .trim_start_matches('!')
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(')')?.split_once("]("));
        if let Some((_, target)) = link {
            return Err(invalid(format!(
                "{text} is a Markdown link. Give only its target, {target}. A file with such a name needs ./ in front"
            )));
        }
        let is_scheme = |it: &str| {
            it.starts_with(|it: char| it.is_ascii_alphabetic())
                && it.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it))
        };
        let bare = text.trim_start_matches([' ', '<', '`', '"']);
        let Some((scheme, rest)) = bare.split_once("://").filter(|it| is_scheme(it.0)) else {
            return Ok(None);
        };
        if bare != text || text.len() > MAX_BYTES {
            return Err(invalid(format!(
                "an address has nothing around it, and at most {MAX_BYTES} bytes"
            )));
        }
        let scheme = scheme.to_ascii_lowercase();
        let (path, fragment) =
            rest.split_once('#').map_or((rest, None), |(path, it)| (path, Some(it)));
        let mut parts = Vec::new();
        for part in path.split('/').filter(|it| !matches!(*it, "" | ".")) {
            let decoded = decode(part)?;
            // Those two parts are a server's name and its own URI, and never name a file.
            let is_name = scheme != "mcp";
            if is_name && (matches!(&*decoded, "." | "..") || decoded.contains(['/', '\\', '\0'])) {
                return Err(invalid(format!(
                    "{text} has `..`, a backslash or an encoded separator in it. Name each part plainly"
                )));
            }
            parts.push(decoded);
        }
        Ok(Some(Self {
            text: text.into(),
            scheme,
            parts,
            fragment: fragment.map(decode).transpose()?,
        }))
    }

    /// In lower case.
    pub fn scheme(&self) -> &str {
        &self.scheme
    }

    /// Decoded, and never empty.
    pub fn parts(&self) -> Vec<&str> {
        self.parts.iter().map(String::as_str).collect()
    }

    /// Decoded.
    pub fn fragment(&self) -> Option<&str> {
        self.fragment.as_deref()
    }

    /// The usual error, which points to a `listing`.
    pub fn not_found(&self, listing: &str) -> Error {
        Code::NotFound.because(format!("{self} does not exist. Read {listing} for what does."))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// As one part of an address, safe inside a Markdown link.
pub fn encode(part: &str) -> String {
    utf8_percent_encode(part, RESERVED).to_string()
}

fn decode(part: &str) -> Result<String> {
    let decoded = percent_decode_str(part).decode_utf8();
    decoded
        .map(Into::into)
        .map_err(|_| invalid(format!("{part} does not decode as UTF-8. Write a plain % as %25")))
}

fn invalid(message: String) -> Error {
    Code::InvalidArgument.because(message + ".")
}
