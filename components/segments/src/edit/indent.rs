//! Giving text the indentation of its place.

use std::collections::HashSet;

use holdall_outline::{Language, Lines, Shape, block_scalar_header, indent_of};
use holdall_sdk::Result;
use holdall_sdk::host::syntax::{self, Feature};

/// `old` is the text that it replaces, if any.
pub(super) fn fit(language: &Language, text: &str, wanted: &str, old: &str) -> Result<String> {
    if language.shape == Shape::Markdown
        || !old.is_empty() && text.trim_end() == old.replace('\r', "").trim_end()
    {
        Ok(text.into())
    } else if lacks_only_its_first_indent(language, text, wanted) {
        Ok(format!("{wanted}{text}"))
    } else {
        shift(language, text, outer(language, text), wanted, old)
    }
}

/// The indentation of the first line that is not a comment, or else of the first.
pub(super) fn outer<'a>(language: &Language, text: &'a str) -> &'a str {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let opener = &*language.comment.0;
    let code = lines().find(|line| opener.is_empty() || !line.trim_start().starts_with(opener));
    indent_of(code.or_else(|| lines().next()).unwrap_or_default())
}

/// As when a copy starts at the first word, and not at the start of its line.
fn lacks_only_its_first_indent(language: &Language, text: &str, wanted: &str) -> bool {
    let mut lines = text.lines();
    let first = lines.next().unwrap_or_default();
    let least =
        lines.filter(|line| !line.trim().is_empty()).map(indent_of).min_by_key(|it| it.len());
    let Some(least) = least.filter(|it| it.starts_with(wanted)) else { return false };
    // Where a block has no closing line, all the rest lies deeper than the first.
    let opens = language.is_offside()
        && (first.trim_end().ends_with([':', ',', '(', '[', '{', '\\'])
            || first.starts_with("- ")
            || block_scalar_header(first).is_some());
    let has_closer = text.trim_end().lines().last().is_some_and(|last| {
        last.trim_start().starts_with([')', ']', '}']) && indent_of(last) == wanted
    });
    !wanted.is_empty()
        && !first.trim().is_empty()
        && indent_of(first).is_empty()
        && (least.len() > wanted.len()) == (opens && !has_closer)
}

/// Lines inside a string are data, and stay as they are unless `old` shows that they were shifted.
pub(super) fn shift(
    language: &Language,
    text: &str,
    from: &str,
    to: &str,
    old: &str,
) -> Result<String> {
    if from == to {
        return Ok(text.into());
    }
    let (lines, old): (_, HashSet<&str>) = (Lines::new(text), old.lines().collect());
    let is_data = lines_in_strings(language, &lines)?;
    let shifted = lines.iter().enumerate().map(|(number, line)| {
        let moved = line.strip_prefix(from).map(|rest| format!("{to}{rest}"));
        let stays = |moved: &String| {
            line.trim().is_empty()
                || holdall_outline::disabled::restore(language, line).is_some()
                || is_data[number] && !old.contains(&**moved)
        };
        moved.filter(|moved| !stays(moved)).unwrap_or_else(|| line.into()) + "\n"
    });
    Ok(shifted.collect())
}

fn lines_in_strings(language: &Language, lines: &Lines<'_>) -> Result<Vec<bool>> {
    let mut inside = vec![false; lines.count()];
    if language.shape != Shape::Grammar {
        return Ok(inside);
    }
    // Without its opening tag, PHP is plain text.
    let prefix = if language.name == "php" { "<?php " } else { "" };
    for (feature, span) in syntax::features(&language.name, &format!("{prefix}{}", lines.text))? {
        let [start, end] =
            [span.start, span.end].map(|at| (at as usize).saturating_sub(prefix.len()));
        let (first, last) = (lines.at(start), lines.at(end.saturating_sub(1)));
        let before = lines.text.get(..start).unwrap_or_default();
        let is_docstring = language.name == "python" && before.trim_end().ends_with(':');
        if feature == Feature::String && !is_docstring {
            // A here-document starts on a line of its own.
            let is_whole_line =
                before.ends_with('\n') && matches!(&*language.name, "bash" | "ruby");
            inside[(first + usize::from(!is_whole_line)).min(last + 1)..=last].fill(true);
        }
    }
    Ok(inside)
}
