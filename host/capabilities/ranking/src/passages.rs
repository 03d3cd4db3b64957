//! Cutting a text into the passages that are ranked.

use crate::definitions::Source;

/// A passage ends at the first blank line, heading or definition after this many bytes.
const ENOUGH_BYTES: usize = 1000;
/// About as much as a sentence-embedding model takes in.
const MAX_BYTES: usize = 2000;
/// One that has to end elsewhere runs on by this much, so that a phrase across the cut is found.
const OVERLAP_BYTES: usize = 160;
const MAX_TITLE_BYTES: usize = 300;

/// A part of a file's text. No passage spans two, and line numbers run on from one to the next.
pub struct Section {
    /// Such as `page 3`. Empty if the file has no such parts.
    pub place: String,
    pub text: String,
    /// Lines that start with `#` are headings.
    pub is_markdown: bool,
    pub(crate) source: Option<Source>,
}

pub(crate) struct Passage<'a> {
    pub(crate) place: &'a str,
    /// The nearest heading, at its start or before.
    pub(crate) heading: &'a str,
    pub(crate) line: u64,
    /// Where it is in its section.
    pub(crate) start: usize,
    pub(crate) text: &'a str,
}

/// The first line with words, if it is a heading or stands by itself.
pub(crate) fn title(sections: &[Section]) -> &str {
    let text =
        sections.first().filter(|it| it.source.is_none()).map_or("", |section| &section.text);
    let lines = text.lines().map(str::trim);
    let mut lines = lines.skip_while(|line| line.is_empty() || line.starts_with("<!--"));
    let title = match (lines.next(), lines.next()) {
        (Some("---"), Some(next)) => {
            let mut front_matter = [next].into_iter().chain(lines).take_while(|it| *it != "---");
            front_matter.find_map(|line| line.strip_prefix("title:"))
        }
        (Some(first), next) => {
            let is_alone = next.is_none_or(|it| it.trim_matches(['=', '-']).is_empty());
            heading(first)
                .or(Some(first).filter(|it| is_alone && it.starts_with(char::is_alphanumeric)))
        }
        (None, _) => None,
    };
    title.filter(|it| it.len() <= MAX_TITLE_BYTES).unwrap_or_default()
}

pub(crate) fn cut(sections: &[Section]) -> Vec<Passage<'_>> {
    let (mut passages, mut line, mut latest_heading) = (Vec::new(), 1, "");
    for Section { place, text, is_markdown, source } in sections {
        let mut starts =
            source.iter().flat_map(|it| &it.definitions).map(|it| it.bytes.start).peekable();
        let (mut open, mut end) = (None::<(usize, Passage<'_>)>, 0);
        let mut close = |open: Option<(usize, _)>, end| {
            passages.extend(open.map(|(start, it)| Passage { text: &text[start..end], ..it }));
        };
        let mut is_fenced = false;
        for piece in text.split_inclusive('\n').flat_map(pieces) {
            is_fenced ^= piece.starts_with("```");
            let own_heading = heading(piece).filter(|_| *is_markdown && !is_fenced);
            let (is_blank, length) =
                (piece.trim().is_empty(), open.as_ref().map_or(0, |it| end - it.0));
            let starts_a_definition =
                std::iter::from_fn(|| starts.next_if(|it| *it <= end)).last() == Some(end);
            // In code, a blank line is a place to stop only if no definition comes soon.
            let is_break = is_blank
                && length >= ENOUGH_BYTES + source.as_ref().map_or(0, |_| ENOUGH_BYTES / 2)
                || (own_heading.is_some() || starts_a_definition) && length >= ENOUGH_BYTES / 4;
            if is_break {
                close(open.take(), end);
            } else if length + piece.len() > MAX_BYTES {
                let more = &text[end..text.floor_char_boundary(end + OVERLAP_BYTES)];
                close(open.take(), end + more.rfind(char::is_whitespace).unwrap_or(more.len()));
            }
            latest_heading = own_heading.unwrap_or(latest_heading);
            if open.is_none() && !is_blank {
                open = Some((
                    end,
                    Passage { place, heading: latest_heading, line, start: end, text: "" },
                ));
            }
            end += piece.len();
            line += u64::from(piece.ends_with('\n'));
        }
        close(open, end);
    }
    passages
}

fn heading(line: &str) -> Option<&str> {
    let words = line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?;
    Some(words.trim()).filter(|it| it.len() <= MAX_TITLE_BYTES)
}

/// A line, or if it is long its parts, which end with a sentence or a word where they can.
fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = &line[..line.floor_char_boundary(ENOUGH_BYTES / 2)];
        let end = match most.rfind(". ").map(|at| at + 1).or_else(|| most.rfind(' ')) {
            Some(at) if most.len() < line.len() => at + 1,
            _ => most.len(),
        };
        let piece;
        (piece, line) = line.split_at(end);
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_is_left_out_and_a_passage_knows_its_line() {
        let text: String = (1..=400)
            .map(|line| format!("{}\n", format!("é{line} ").repeat([3, 0, 40, 900][line % 4])))
            .collect();
        let sections = [Section { place: String::new(), text, is_markdown: false, source: None }];
        let passages = cut(&sections);
        let (text, mut covered) = (&sections[0].text, 0);
        for passage in &passages {
            let start = passage.text.as_ptr().addr() - text.as_ptr().addr();
            assert_eq!(text[covered.min(start)..start].trim(), "");
            covered = start + passage.text.len();
        }
        assert_eq!(text[covered..].trim(), "");
        for passage in passages {
            assert!(passage.text.len() <= MAX_BYTES + OVERLAP_BYTES);
            assert!(passage.text.starts_with(&format!("é{} ", passage.line)));
        }
    }
}
