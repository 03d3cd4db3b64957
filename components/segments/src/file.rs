//! A file as text, and as segments.

use std::borrow::Cow;
use std::ops::Range;

use holdall_outline::{Language, Lines, Segment, segments};
use holdall_sdk::host::{changes, seen, syntax};
use holdall_sdk::{Call, Code, Opened, Result, show};
use holdall_text::{Document, encoding_named};

/// A file as it is on disk.
pub(crate) struct Saved {
    pub(crate) document: Document,
    /// The encoding that this session asked to read it in.
    pub(crate) asked_encoding: Option<String>,
}

pub(crate) struct File<'a> {
    pub(crate) path: &'a str,
    pub(crate) language: Language,
    pub(crate) lines: Lines<'a>,
    pub(crate) segments: Vec<Segment>,
}

impl Saved {
    pub(crate) fn load(file: &Opened) -> Result<Self> {
        let (name, limit) = (&file.path, u64::from(syntax::size_limit()));
        if file.file_size(name)? >= limit {
            return Err(Code::TooLarge.because(format!(
                "{name} is not under {}, the limit for segments. Use grep, read and edit.",
                show::size(limit)
            )));
        }
        let bytes = file.read_up_to(limit)?;
        let decoded = Document::decode(bytes, None);
        // Only a file that is not plain ASCII or UTF-8 can have needed another encoding.
        let is_certain = decoded.as_ref().is_ok_and(|it| !it.format().guessed);
        let sighting = if is_certain { None } else { seen::last(&file.handle)? };
        let asked_encoding = sighting.and_then(|it| it.encoding);
        let document = match (asked_encoding.as_deref().and_then(encoding_named), decoded) {
            (None, decoded) => decoded,
            (given, Ok(guess)) => Document::decode(guess.bytes().into(), given),
            (given, Err(binary)) => Document::decode(binary.0, given),
        };
        let document = document.map_err(|_| {
            let call = Call::to("read").text("file_path", &**name);
            Code::Unsupported
                .because(format!("{name} is not text, so it has no segments. Try {call}"))
        })?;
        Ok(Self { document, asked_encoding })
    }

    pub(crate) fn version(&self) -> String {
        changes::version_of(self.document.bytes())
    }

    /// With an ending on its last line, as the edit buffer has.
    pub(crate) fn text(&self) -> Cow<'_, str> {
        match (self.document.text(), missing_ending(self.document.text())) {
            (text, "") => text.into(),
            (text, ending) => [text, ending].concat().into(),
        }
    }
}

/// What the last line lacks.
pub(crate) fn missing_ending(text: &str) -> &'static str {
    match text.as_bytes().last() {
        None | Some(b'\n') => "",
        // This one must not be taken for half of the ending.
        Some(b'\r') => "\r\n",
        Some(_) => holdall_text::lines::ending_near(text, text.len()).unwrap_or("\n"),
    }
}

impl<'a> File<'a> {
    pub(crate) fn new(path: &'a str, text: &'a str) -> Result<Self> {
        Self::in_language(path, text, Language::detect(path, text))
    }

    pub(crate) fn in_language(path: &'a str, text: &'a str, language: Language) -> Result<Self> {
        let lines = lines_of(&language, text);
        Ok(Self { segments: segments(&language, &lines)?, path, language, lines })
    }

    pub(crate) fn core(&self, segment: &Segment) -> Range<usize> {
        self.lines.core(segment.lines.clone())
    }

    pub(crate) fn call(&self, view: &str) -> Call {
        Call::to("read_segments").text("file_path", self.path).text("view", view)
    }
}

pub(crate) fn lines_of<'a>(language: &Language, text: &'a str) -> Lines<'a> {
    if language.name == "yaml" { Lines::new(text).with_yaml_scalars() } else { Lines::new(text) }
}

/// Lines as people count them.
pub(crate) fn numbers(lines: &Range<usize>) -> String {
    match lines.len() {
        ..=1 => (lines.start + 1).to_string(),
        _ => format!("{}-{}", lines.start + 1, lines.end),
    }
}
