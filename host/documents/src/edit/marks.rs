//! Reading the marks of styles in a paragraph's Markdown.

use std::ops::Range;

use crate::markdown::Mark;
use crate::model::Style;

const PAIRED: [Mark; 7] =
    [Mark::Hidden, Mark::Struck, Mark::Bold, Mark::Italic, Mark::Code, Mark::Up, Mark::Down];

/// The style of each byte, or None for the bytes of a mark. What `is_text` is never a mark, and nor is
/// one that lacks its pair.
pub(super) fn styles(markdown: &str, is_text: impl Fn(usize) -> bool) -> Vec<Option<Style>> {
    let mut styles = vec![Some(Style::default()); markdown.len()];
    let (mut open, mut at) = (Vec::<(Mark, Range<usize>)>::new(), 0);
    while let Some(character) = markdown[at..].chars().next() {
        let (before, rest) = (markdown[..at].chars().next_back(), &markdown[at..]);
        let has = |sign: &str| rest.starts_with(sign) && !(at..at + sign.len()).any(&is_text);
        let is_after_text = before.is_some_and(|it| !it.is_whitespace());
        let closing = open
            .iter()
            .rposition(|(mark, start)| has(mark.ends().1) && is_after_text && start.end < at);
        // Two stars inside italics open bold, unless the italics end with them.
        let opens_bold = |index: &usize| {
            open[*index].0 == Mark::Italic
                && has("**")
                && !has("***")
                && open.iter().all(|it| it.0 != Mark::Bold)
        };
        let url_end = has("](")
            .then(|| rest.find(')'))
            .flatten()
            .filter(|end| !rest[..*end].contains(char::is_whitespace));
        match closing
            .filter(|it| !opens_bold(it))
            .filter(|it| !matches!(open[*it].0, Mark::Link(_)) || url_end.is_some())
        {
            Some(index) => {
                let (mark, start) = open.drain(index..).next().unwrap_or((Mark::Bold, at..at));
                let (mark, length) = match (mark, url_end) {
                    (Mark::Link(_), Some(end)) => (Mark::Link(rest[2..end].into()), end + 1),
                    (mark, _) => (mark.clone(), mark.ends().1.len()),
                };
                styles[start.end..at].iter_mut().flatten().for_each(|it| mark.apply_to(it));
                styles[start].fill(None);
                styles[at..at + length].fill(None);
                at += length;
            }
            None => {
                // A star between two digits multiplies.
                let is_product = |mark: &Mark| {
                    *mark == Mark::Italic
                        && before.is_some_and(|it| it.is_ascii_digit())
                        && rest[1..].starts_with(|it: char| it.is_ascii_digit())
                };
                let opens = |mark: &Mark| {
                    has(mark.ends().0)
                        && rest[mark.ends().0.len()..].starts_with(|it: char| !it.is_whitespace())
                        && !is_product(mark)
                };
                let mark = PAIRED.into_iter().chain([Mark::Link("".into())]).find(opens);
                let length = mark.as_ref().map_or(character.len_utf8(), |it| it.ends().0.len());
                open.extend(mark.map(|it| (it, at..at + length)));
                at += length;
            }
        }
    }
    styles
}
