//! Jupyter notebooks.

use holdall_base::Result;
use holdall_text::lines::first_chars;
use serde_json::Value;

use crate::errors::damaged;
use crate::markdown::fenced;

const MAX_OUTPUT_CHARS: usize = 2000;

/// A cell, with its three parts as they are shown.
pub(crate) struct Cell {
    pub(crate) kind: String,
    pub(crate) source: String,
    pub(crate) marker: String,
    pub(crate) body: String,
    /// It ends with a blank line, unless it is empty.
    pub(crate) outputs: String,
}

pub(crate) fn convert(bytes: &[u8]) -> Result<String> {
    Ok(cells(bytes)?.iter().map(Cell::markdown).collect())
}

pub(crate) fn cells(bytes: &[u8]) -> Result<Vec<Cell>> {
    let notebook: Value =
        serde_json::from_slice(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes))
            .map_err(damaged)?;
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array());
    let cells = cells.ok_or_else(|| damaged("it has no cells"))?;
    let metadata = &notebook["metadata"];
    let language =
        metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    let cell = |(cell, number): (&Value, usize)| {
        let (kind, source) = (
            cell["cell_type"].as_str().unwrap_or("raw"),
            joined(&cell["source"]) + &joined(&cell["input"]),
        );
        let run = cell["execution_count"]
            .as_u64()
            .map(|count| format!(", run {count}"))
            .unwrap_or_default();
        let body = if kind == "code" {
            fenced(language.unwrap_or_default(), &source)
        } else {
            without_data(source.trim_end())
        };
        Cell {
            marker: format!("<!-- Cell {number} of {}: {kind}{run} -->", cells.len()),
            outputs: cell["outputs"].as_array().into_iter().flatten().map(output).collect(),
            kind: kind.into(),
            body,
            source,
        }
    };
    Ok(cells.iter().zip(1..).map(cell).collect())
}

impl Cell {
    pub(crate) fn markdown(&self) -> String {
        format!("{}\n\n{}\n\n{}", self.marker, self.body, self.outputs)
    }
}

fn output(output: &Value) -> String {
    let data = &output["data"];
    let (title, whole) = match output["ename"].as_str() {
        Some(name) => {
            let frames = output["traceback"].as_array().into_iter().flatten().map(joined);
            (
                "Error",
                format!(
                    "{name}: {}\n{}",
                    joined(&output["evalue"]),
                    frames.collect::<Vec<_>>().join("\n")
                ),
            )
        }
        None => (
            "Output",
            joined(&output["text"])
                + &joined(data.get("text/markdown").unwrap_or(&data["text/plain"])),
        ),
    };
    let whole = without_colours(&whole);
    let shown = first_chars(&whole, MAX_OUTPUT_CHARS);
    let mut text = if shown.trim().is_empty() {
        String::new()
    } else {
        format!("{title}:\n{}\n", fenced("", shown))
    };
    if shown.len() < whole.len() {
        text += &format!(
            "[{} more characters are left out. `view: raw` has them.]\n",
            whole[shown.len()..].chars().count()
        );
    }
    for (kind, value) in data
        .as_object()
        .into_iter()
        .flatten()
        .filter(|it| !matches!(&**it.0, "text/plain" | "text/markdown"))
    {
        text += &format!(
            "[Output as {kind}, {} KiB, is left out.]\n",
            value.to_string().len().div_ceil(1024)
        );
    }
    text + "\n"
}

/// Text is stored whole, or as its lines.
fn joined(value: &Value) -> String {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), |it| it)
        .iter()
        .filter_map(Value::as_str)
        .collect()
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1B[");
    let first = pieces.next();
    first
        .into_iter()
        .chain(pieces.map(|it| it.split_once(char::is_alphabetic).map_or(it, |it| it.1)))
        .collect()
}

/// What is shown in the place of a picture that is pasted into a cell.
pub(crate) const LEFT_OUT: &str = ";[left out]";

/// The text between the pictures, and each picture's data with the words before it.
pub(crate) fn split_data(text: &str) -> (Vec<&str>, Vec<&str>) {
    const START: &str = ";base64,";
    let (mut texts, mut pictures, mut rest) = (Vec::new(), Vec::new(), text);
    while let Some(at) = rest.find(START) {
        let after = rest[at + START.len()..]
            .trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "+/=".contains(it));
        texts.push(&rest[..at]);
        pictures.push(&rest[at..rest.len() - after.len()]);
        rest = after;
    }
    texts.push(rest);
    (texts, pictures)
}

fn without_data(text: &str) -> String {
    split_data(text).0.join(LEFT_OUT)
}
