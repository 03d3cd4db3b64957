//! Keeping a change of text from breaking a file that another program must open.

use holdall_sdk::{Call, Code, Result, show};
use holdall_text::signature::{Kind, is_named_like_a_package};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The least that Jupyter needs of a notebook.
#[derive(Deserialize)]
#[expect(dead_code, reason = "reading the fields is the check")]
struct Notebook {
    nbformat: u32,
    metadata: Object,
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "reading the fields is the check")]
struct Cell {
    cell_type: CellType,
    source: Source,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum CellType {
    Code,
    Markdown,
    Raw,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a cell's source must be a string or a list of strings")]
#[expect(dead_code, reason = "reading the fields is the check")]
enum Source {
    Whole(String),
    Lines(Vec<String>),
}

#[derive(Deserialize)]
struct Object {}

/// Refuses new content that the file's own program could not open, unless the old was no better.
pub fn check_still_opens(path: &str, old: Option<&[u8]>, new: &[u8]) -> Result<()> {
    let (name, kind) = (show::path(path), Kind::of(path, old.unwrap_or(new)));
    let source = || Call::to("read").text("file_path", path).text("view", "raw");
    let is_packed = |kind| matches!(kind, Some(Kind::Zip | Kind::Compound | Kind::Pdf));
    let refusal = match (kind, old) {
        _ if is_packed(Kind::of(path, new)) && old.is_none_or(|_| is_packed(kind)) => None,
        _ if is_packed(kind) || old.is_none() && is_named_like_a_package(path) => Some(format!(
            "{name} is a binary format, and its program could not open text put there. read shows only a conversion of it. Use edit for a docx, xlsx or pptx file. Otherwise write the text under another name, such as a .md file, or make the document with a program: skill://bundled has guides."
        )),
        (Some(Kind::Notebook), _) => {
            let was_json = old.is_none_or(|it| json::<IgnoredAny>(it).is_ok());
            let was_notebook = old.is_none_or(|it| json::<Notebook>(it).is_ok());
            let fault = if was_notebook {
                json::<Notebook>(new).err()
            } else {
                json::<IgnoredAny>(new).err()
            };
            fault.filter(|_| was_json).map(|fault| format!(
                "{name} would not be a valid notebook ({fault}). It is JSON, in which a cell's quotes, backslashes and line ends are escaped. Change it as {} shows it.",
                source()
            ))
        }
        (Some(Kind::Rtf), Some(old)) if is_whole_rtf(old) && !is_whole_rtf(new) => Some(format!(
            "{name} would no longer be RTF, which starts with `{{\\rtf` and has its braces in pairs. Change it as {} shows it.",
            source()
        )),
        _ => None,
    };
    refusal.map_or(Ok(()), |message| Err(Code::Unsupported.because(message)))
}

fn json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes))
}

fn is_whole_rtf(source: &[u8]) -> bool {
    let (mut bytes, mut depth) = (source.iter(), 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'{' => depth += 1,
            // What follows the last group is never shown.
            b'}' if depth == 1 => {
                return source.starts_with(b"{\\rtf")
                    && bytes.all(|it| it.is_ascii_whitespace() || *it == 0);
            }
            b'}' => depth -= 1,
            _ => {}
        }
    }
    false
}
