//! Showing how a block differs from what was read.

use std::ops::Range;

use super::html::escaped;
use crate::blocks::is_unspaced;

/// How many words, spaces and signs are kept on each side of a change, in the margin.
const CONTEXT: usize = 24;

type Run = (Range<usize>, Range<usize>);

/// For the margin: the words that differ, with some of those around them.
pub(super) fn difference(before: &str, after: &str) -> String {
    let (old, new) = (tokens(before, false), tokens(after, false));
    let unchanged = |range: Range<usize>| {
        let head = if range.start == 0 { 0 } else { CONTEXT };
        let tail = if range.end == new.len() { 0 } else { CONTEXT };
        escaped(&match &new[range] {
            all if all.len() <= 3 * CONTEXT => all.concat(),
            all => format!("{} … {}", all[..head].concat(), all[all.len() - tail..].concat()),
        })
    };
    let (mut html, mut next) = (String::new(), 0);
    for (from, to) in runs(&old, &new, false) {
        html += &unchanged(next..to.start);
        next = to.end;
        for (tag, words) in
            [("del", &old[from]), ("ins", &new[to])].into_iter().filter(|it| !it.1.is_empty())
        {
            html += &format!("<{tag}>{}</{tag}>", escaped(&words.concat()));
        }
    }
    html + &unchanged(next..new.len())
}

/// The HTML `after`, with a `mark` around the text that `before` did not have, and a `del` for text that has only gone.
pub(super) fn spotted(before: &str, after: &str) -> String {
    let (old, new, is_code) =
        (tokens(before, true), tokens(after, true), after.starts_with("<pre"));
    // Only where there is text can there be an element: not between the rows of a table.
    let is_text = |it: &&str| !is_tag(it) && (is_code || !it.trim().is_empty());
    let mut pieces: Vec<String> = new.iter().map(|&it| it.into()).collect();
    for (from, to) in runs(&old, &new, is_code) {
        let (mut start, has_text) = (to.start, new[to.clone()].iter().any(is_text));
        for words in new[to.clone()].split(|it| is_tag(it)) {
            if let Some((first, last)) =
                words.iter().position(is_text).zip(words.iter().rposition(is_text))
            {
                pieces[start + first].insert_str(0, "<mark class=\"spot\">");
                pieces[start + last] += "</mark>";
            }
            start += words.len() + 1;
        }
        if !has_text && old[from.clone()].iter().any(is_text) {
            let gone: String =
                old[from].iter().map(|&it| if is_tag(it) { " " } else { it }).collect();
            let gone = format!("<del class=\"spot\">{gone}</del>");
            match (
                new[to.end..].iter().position(is_text),
                new[..to.start].iter().rposition(is_text),
            ) {
                (Some(next), _) => pieces[to.end + next].insert_str(0, &gone),
                (None, Some(last)) => pieces[last] += &gone,
                (None, None) => {}
            }
        }
    }
    pieces.concat()
}

/// Changes with only a space between them are one. Except in code, where a line was broken makes no difference.
fn runs(old: &[&str], new: &[&str], is_code: bool) -> Vec<Run> {
    let [old_keys, new_keys] = [old, new].map(|all| {
        all.iter().map(move |&it| if it.trim().is_empty() && !is_code { " " } else { it })
    });
    let mut runs = holdall_text::changed_runs(old_keys, new_keys);
    runs.dedup_by(|next, kept| {
        let joins = new[kept.1.end..next.1.start].iter().all(|it| *it == " ");
        if joins {
            (kept.0.end, kept.1.end) = (next.0.end, next.1.end);
        }
        joins
    });
    runs
}

fn is_tag(token: &str) -> bool {
    token.starts_with('<')
}

/// Words, runs of space, and single signs. In HTML, a tag and an entity are one each.
fn tokens(mut text: &str, is_html: bool) -> Vec<&str> {
    let is_letter = |it: char| (it.is_alphanumeric() || it == '_') && !is_unspaced(it);
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let goes_on = |it: char| {
            is_letter(first) && is_letter(it) || first.is_whitespace() && it.is_whitespace()
        };
        let end = match first {
            '<' if is_html => text.find('>').map(|it| it + 1),
            '&' if is_html => text.find(';').map(|it| it + 1),
            _ => text.find(|it| !goes_on(it)),
        };
        let token;
        (token, text) = text.split_at(end.unwrap_or(text.len()).max(first.len_utf8()));
        tokens.push(token);
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::spotted;

    #[test]
    fn a_spot_is_always_inside_a_cell_and_never_splits_an_entity() {
        let table = |rows: &[&str]| {
            rows.iter()
                .fold("<table>".to_owned(), |all, it| format!("{all}<tr><td>{it}</td></tr>\n"))
                + "</table>"
        };
        assert_eq!(
            spotted(&table(&["a &lt; b", "c"]), &table(&["a &gt; b", "c"])),
            table(&["a <mark class=\"spot\">&gt;</mark> b", "c"])
        );
        let shorter = spotted(&table(&["a", "gone", "c"]), &table(&["a", "c"]));
        assert!(
            shorter.contains("<td><del class=\"spot\">")
                && shorter.contains("gone")
                && shorter.contains("</del>c</td>"),
            "{shorter}"
        );
    }
}
