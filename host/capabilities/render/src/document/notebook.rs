//! Jupyter notebooks.

use holdall_base::Result;
use holdall_text::lines::first_chars;
use serde_json::Value;

use super::markdown::fenced;
use crate::damaged;

const MAX_OUTPUT_CHARS: usize = 2000;

pub(super) fn convert(bytes: &[u8]) -> Result<String> {
    let notebook: Value =
        serde_json::from_slice(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes))
            .map_err(damaged)?;
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array());
    let cells = cells.ok_or_else(|| damaged("it has no cells"))?;
    let metadata = &notebook["metadata"];
    let language =
        metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    let mut text = String::new();
    for (cell, number) in cells.iter().zip(1..) {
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
        text += &format!("<!-- Cell {number} of {}: {kind}{run} -->\n\n{body}\n\n", cells.len());
        text.extend(cell["outputs"].as_array().into_iter().flatten().map(output));
    }
    Ok(text)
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

/// Pictures that are pasted into a cell.
fn without_data(text: &str) -> String {
    let is_data = |it: char| it.is_ascii_alphanumeric() || "+/=".contains(it);
    let mut pieces = text.split(";base64,");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + ";[left out]" + piece.trim_start_matches(is_data))
}
