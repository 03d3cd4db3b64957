//! What a language's own reader finds in a file.

use std::borrow::Cow;
use std::ops::Range;

const MAX_NAME_CHARS: usize = 80;

#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) parts: Vec<Part>,
    pub(crate) comments: Vec<Range<usize>>,
    pub(crate) attributes: Vec<Range<usize>>,
}

pub(crate) struct Part {
    pub(crate) kind: Cow<'static, str>,
    pub(crate) name: String,
    pub(crate) detail: String,
    pub(crate) bytes: Range<usize>,
    pub(crate) members: Vec<Part>,
}

impl Part {
    pub(crate) fn new(kind: impl Into<Cow<'static, str>>, name: &str, bytes: Range<usize>) -> Self {
        Self {
            kind: kind.into(),
            name: tidy(name),
            detail: String::new(),
            bytes,
            members: Vec::new(),
        }
    }
}

/// On one line, without quotes, and short.
pub(crate) fn tidy(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if name.len() <= MAX_NAME_CHARS && name.bytes().all(is_plain) {
        return name.into();
    }
    let unquoted =
        |quote| name.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    let name = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(name);
    let name = holdall_text::lines::first_chars(name.trim(), MAX_NAME_CHARS);
    match name.contains(char::is_whitespace) {
        true => name.split_whitespace().collect::<Vec<_>>().join(" "),
        false => name.into(),
    }
}

/// What stands for a name in prose.
pub(crate) fn first_words(text: &str) -> String {
    let words = holdall_text::lines::first_chars(text, MAX_NAME_CHARS).split_whitespace();
    let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).take(5).collect();
    holdall_text::lines::first_chars(&words.join(" "), MAX_NAME_CHARS / 2).into()
}
