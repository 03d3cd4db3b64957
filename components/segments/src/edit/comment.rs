//! Commenting lines out, and back in.

use std::ops::Range;

use holdall_outline::disabled::{disable, restore};
use holdall_outline::indent_of;
use holdall_sdk::{Code, Result};
use holdall_text::lines::split_ending;

use crate::file::File;

pub(super) fn out(file: &File<'_>, lines: Range<usize>) -> Result<String> {
    if file.language.comment.0.is_empty() {
        let (path, language) = (file.path, &file.language.name);
        return Err(Code::Unsupported.because(format!(
            "{path} is {language}, which has no comments. Use delete; undo brings it back."
        )));
    }
    Ok(convert_each(file, lines, |line| Some(disable(&file.language, line))).unwrap_or_default())
}

/// Takes off what [`out`] put on, or else the marks of an ordinary comment.
pub(super) fn back(file: &File<'_>, lines: Range<usize>) -> Result<String> {
    let each = |convert: &dyn Fn(&str) -> Option<String>| {
        convert_each(file, lines.clone(), |line| {
            if line.trim().is_empty() { Some(line.into()) } else { convert(line) }
        })
    };
    let (opener, closer) = &file.language.comment;
    let ordinary = |line: &str| {
        let rest = line
            .trim()
            .strip_prefix(opener)
            .filter(|_| !opener.is_empty())?
            .strip_suffix(closer)?;
        Some(format!("{}{}", indent_of(line), rest.strip_prefix(' ').unwrap_or(rest).trim_end()))
    };
    // Where what was commented out has no address of its own, that of the segment around it serves.
    let has_ours =
        lines.clone().any(|line| restore(&file.language, file.lines.get(line)).is_some());
    let ours = |line: &str| restore(&file.language, line).or_else(|| Some(line.into()));
    each(if has_ours { &ours } else { &ordinary }).ok_or_else(|| {
        Code::InvalidArgument.because("not every line of this segment is a comment. Use replace.")
    })
}

fn convert_each(
    file: &File<'_>,
    lines: Range<usize>,
    convert: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let lines = file.lines.slice(lines).split_inclusive('\n').map(split_ending);
    lines.map(|(line, ending)| Some(convert(line)? + ending)).collect()
}
