//! Plain text in its place in Markdown.

use std::fmt::Write;

const LINE_ENDS: [char; 3] = ['\n', '\r', '\u{b}'];

/// Whether a line of text would pass for a heading, a table or a marker.
pub(crate) fn is_misleading(line: &str) -> bool {
    ["# ", "##", "|", "<!--", "```"].iter().any(|it| line.starts_with(it))
}

pub(crate) fn paragraph(text: &str) -> String {
    let line = |line: &str| format!("{}{line}", if is_misleading(line) { "\\" } else { "" });
    text.split(LINE_ENDS)
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The first row is the header.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let rows = rows.iter().enumerate().filter(|_| width > 0);
    rows.map(|(index, cells)| row(cells, width, index == 0) + "\n").collect()
}

/// A header has its rule beneath it.
pub(super) fn row(cells: &[String], width: usize, is_header: bool) -> String {
    let mut text = String::new();
    for column in 0..width {
        let _ = write!(text, "| {} ", cells.get(column).map(|it| cell(it)).unwrap_or_default());
    }
    text.push('|');
    if is_header {
        let _ = write!(text, "\n{}|", "|---".repeat(width));
    }
    text
}

pub(crate) fn cell(text: &str) -> String {
    if !text.contains(['\n', '\r', '\u{b}', '|']) {
        return text.trim().into();
    }
    let lines = text.split(LINE_ENDS).map(str::trim).filter(|it| !it.is_empty());
    lines.collect::<Vec<_>>().join("<br>").replace("\\|", "\\\\|").replace('|', "\\|")
}

pub(crate) fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", on_one_line(language), code.trim_end_matches(['\n', '\r']))
}

pub(crate) fn on_one_line(text: &str) -> String {
    let words =
        text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

pub(crate) fn indented(first: &str, rest: &str, text: &str) -> String {
    let line = |(index, line)| {
        format!("{}{line}", if index == 0 { first } else { rest }).trim_end().to_owned()
    };
    text.trim_end().lines().enumerate().map(line).collect::<Vec<_>>().join("\n")
}
