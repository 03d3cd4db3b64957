//! Lines that are commented out in a way that can be undone exactly.
//!
//! Such a line starts with the language's comment opener and a tilde: `#~ `, `//~ ` or `/*~ `. The
//! tilde tells it from a comment that a person wrote. Where a comment needs a closer, one within
//! the line gets a tilde before its last character, and so does one that has tildes there already.

use holdall_text::lines::split_ending;

use crate::{Language, Lines};

/// `line` has no ending.
pub fn disable(language: &Language, line: &str) -> String {
    let (opener, closer) = &language.comment;
    match (line, &**closer) {
        ("", "") => format!("{opener}~"),
        (_, "") => format!("{opener}~ {line}"),
        _ => format!("{opener}~ {} {closer}", retilde(line, closer, |tildes| tildes + 1)),
    }
}

/// None if [`disable`] did not make the line.
pub fn restore(language: &Language, line: &str) -> Option<String> {
    let (opener, closer) = &language.comment;
    let rest = line.strip_prefix(opener).filter(|_| !opener.is_empty())?.strip_prefix('~')?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix(' ')? };
    if closer.is_empty() {
        return Some(rest.into());
    }
    let rest = rest.strip_suffix(closer)?.strip_suffix(' ')?;
    Some(retilde(rest, closer, |tildes| tildes.saturating_sub(1)))
}

fn retilde(line: &str, closer: &str, count: fn(usize) -> usize) -> String {
    let (head, last) = closer.split_at(closer.len() - 1);
    let mut changed = String::new();
    for piece in line.split_inclusive(last) {
        let before = piece.strip_suffix(last).unwrap_or_default();
        let bare = before.trim_end_matches('~');
        match bare.ends_with(head) {
            true => changed.extend([bare, &"~".repeat(count(before.len() - bare.len())), last]),
            false => changed += piece,
        }
    }
    changed
}

/// Which lines are commented out. Empty if none is.
pub(crate) fn marked_lines(language: &Language, lines: &Lines<'_>) -> Vec<bool> {
    let sign = format!("{}~", language.comment.0);
    if memchr::memmem::find(lines.text.as_bytes(), sign.as_bytes()).is_none() {
        return Vec::new();
    }
    let marked: Vec<_> = lines.iter().map(|line| restore(language, line).is_some()).collect();
    if marked.contains(&true) { marked } else { Vec::new() }
}

/// The text with every such line restored.
pub(crate) fn restore_all(language: &Language, lines: &Lines<'_>) -> String {
    let restored = lines.text.split_inclusive('\n').map(|line| {
        // Every line needs an ending, or a last one that becomes empty would be lost.
        let content = split_ending(line).0;
        restore(language, content).unwrap_or_else(|| content.into()) + "\n"
    });
    restored.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn restoring_is_the_exact_inverse_and_no_closer_survives() {
        for comment in [("#", ""), ("/*", "*/"), ("<!--", "-->")] {
            let language = Language::own("any", Shape::Grammar, comment);
            for line in ["", " ", "\ta", "#~ x", "a */ b *~/ *~~/", "**//", "---> --~>", "*", "/"] {
                let disabled = disable(&language, line);
                assert_eq!(restore(&language, &disabled).as_deref(), Some(line));
                assert!(
                    comment.1.is_empty() || disabled.matches(comment.1).count() == 1,
                    "{disabled}"
                );
            }
        }
    }
}
