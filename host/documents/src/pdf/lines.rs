//! Words in lines, and a line as text in the order that it is read.

use unicode_bidi::{BidiInfo, Level, ParagraphBidiInfo};

use super::geometry::{Area, median};
use super::words::{SPACE, Word, is_right_to_left};
use crate::model::{Shift, Span, Style};

/// A wider gap, in the font's sizes, is more than a space.
const WIDE_GAP: f32 = 0.8;
const BRACKETS: [(char, char); 4] = [('(', ')'), ('[', ']'), ('{', '}'), ('«', '»')];
const BULLETS: &str = "•◦▪▫■□●○◆❖♦‣⁃∙·➢➔►▶✓⬧";

/// Words on one baseline, from left to right.
#[derive(Clone)]
pub(super) struct Line<'w> {
    pub(super) words: Vec<&'w Word>,
    pub(super) area: Area,
    pub(super) size: f32,
}

/// From the top down.
pub(super) fn lines<'w>(words: impl IntoIterator<Item = &'w Word>) -> Vec<Line<'w>> {
    let mut words: Vec<_> = words.into_iter().collect();
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut groups = Vec::<Vec<&Word>>::new();
    for word in words {
        match groups.last_mut().filter(|it| {
            word.baseline - it[it.len() / 2].baseline
                < 0.35 * word.size.min(it[it.len() / 2].size).max(1.0)
        }) {
            Some(group) => group.push(word),
            None => groups.push(vec![word]),
        }
    }
    groups.into_iter().map(Line::of).collect()
}

impl<'w> Line<'w> {
    pub(super) fn of(mut words: Vec<&'w Word>) -> Self {
        words.sort_by(|a, b| a.area.left.total_cmp(&b.area.left));
        Self {
            area: Area::around(words.iter().map(|it| it.area)),
            size: median(words.iter().map(|it| it.size)),
            words,
        }
    }

    /// Split where a gap is too wide for a space. Leaders belong to no phrase's width, and a bullet stays with its text.
    pub(super) fn phrases(&self) -> Vec<Self> {
        let gap = |a: &Word, b: &Word| (b.area.left - a.area.right) / a.size.max(b.size);
        // A justified line has wide spaces, and they are all alike.
        let usual = median(
            self.words
                .windows(2)
                .filter(|it| it.iter().all(|it| it.text.contains(char::is_alphabetic)))
                .map(|it| gap(it[0], it[1])),
        );
        let limit =
            if self.words.len() > 5 && usual < 1.5 { WIDE_GAP.max(1.4 * usual) } else { WIDE_GAP };
        let go_together = |a: &&Word, b: &&Word| match gap(a, b) {
            gap if is_bullet(&a.text) => gap < 4.0,
            gap if is_figure(&a.text) && is_figure(&b.text) && b.shift == Shift::None => {
                gap < if a.is_fixed { 0.5 } else { 0.45 }
                    || !b.text.contains(|it: char| it.is_ascii_digit()) && gap < limit
            }
            gap => gap < if a.is_fixed { limit.max(1.1) } else { limit },
        };
        self.words.chunk_by(go_together).map(|it| Self::of(it.into())).collect()
    }

    pub(super) fn plain(&self) -> String {
        self.words
            .iter()
            .filter(|it| it.shift == Shift::None)
            .map(|it| &*it.text)
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(super) fn is_right_to_left(&self) -> bool {
        let letters =
            || self.words.iter().flat_map(|it| it.text.chars()).filter(|it| it.is_alphabetic());
        self.words.iter().any(|it| !it.text.is_ascii())
            && 2 * letters().filter(|it| is_right_to_left(*it)).count() >= letters().count().max(1)
    }

    /// Whether it has enough words to be a line of a paragraph.
    pub(super) fn is_prose(&self) -> bool {
        let letters: usize = self
            .words
            .iter()
            .map(|it| {
                it.text
                    .chars()
                    .map(|it| usize::from(it.is_alphabetic()) + usize::from(is_unspaced(it)))
                    .sum::<usize>()
            })
            .sum();
        letters >= 18 && self.area.width() > 9.0 * self.size
    }

    pub(super) fn spans(&self) -> Vec<Span> {
        let is_letter = |word: &&Word| {
            word.text.chars().count() == 1 && word.text.contains(char::is_alphabetic)
        };
        let is_spaced_out = self.words.len() > 3 && self.words.iter().all(is_letter);
        let usual = if is_spaced_out {
            median(
                self.words.windows(2).map(|it| (it[1].area.left - it[0].area.right) / it[0].size),
            )
        } else {
            0.0
        };
        let mut spans = Vec::<Span>::new();
        for (index, word) in self.words.iter().enumerate() {
            if let Some((before, span)) =
                index.checked_sub(1).map(|it| self.words[it]).zip(spans.last_mut())
            {
                let gap = (word.area.left - before.area.right) / before.size.min(word.size);
                let least = match () {
                    () if before.has_space => 0.03,
                    () if before.text.ends_with(is_unspaced)
                        && word.text.starts_with(is_unspaced) =>
                    {
                        0.6
                    }
                    () if usual < 0.6 => SPACE.max(1.3 * usual),
                    () => SPACE,
                };
                // Words that lie over each other are not one, and neither are figures at different heights.
                let is_apart = gap < -0.6 && word.shift == Shift::None
                    || (word.baseline - before.baseline).abs() > 0.15 * word.size
                        && is_figure(&word.text)
                        && is_figure(&before.text);
                span.text.extend((gap > least || is_apart).then_some(' '));
            }
            let style = Style { bold: word.is_bold, shift: word.shift, ..Style::default() };
            match spans.last_mut().filter(|it| it.style == style) {
                Some(span) => span.text += &word.text,
                None => spans.push(Span::text(&*word.text, &style)),
            }
        }
        if spans.iter().any(|it| it.text.contains(is_right_to_left)) {
            self.in_reading_order(&spans)
        } else {
            spans
        }
    }

    /// The rules that lay text out from right to left also undo that.
    fn in_reading_order(&self, spans: &[Span]) -> Vec<Span> {
        let (shown, styles): (String, Vec<_>) =
            spans.iter().flat_map(|span| span.text.chars().map(|it| (it, &span.style))).unzip();
        // Brackets that face the wrong way would be paired wrongly.
        let neutral: String =
            shown
                .chars()
                .map(|it| {
                    if BRACKETS.iter().any(|pair| pair.0 == it || pair.1 == it) { '!' } else { it }
                })
                .collect();
        let info = ParagraphBidiInfo::new(
            &neutral,
            Some(if self.is_right_to_left() { Level::rtl() } else { Level::ltr() }),
        );
        let (levels, letters): (_, Vec<_>) =
            (info.reordered_levels_per_char(0..neutral.len()), shown.chars().collect());
        let mut ordered: Vec<_> = BidiInfo::reorder_visual(&levels)
            .into_iter()
            .map(|it| (letters[it], styles[it], levels[it].is_rtl()))
            .collect();
        // Some programs name a bracket by what it means, and others by how it looks.
        for (open, close) in BRACKETS {
            let own: Vec<_> =
                ordered.iter_mut().filter(|it| it.2 && (it.0 == open || it.0 == close)).collect();
            if own.first().is_some_and(|it| it.0 == close)
                && own.last().is_some_and(|it| it.0 == open)
            {
                own.into_iter().for_each(|it| it.0 = if it.0 == open { close } else { open });
            }
        }
        ordered
            .chunk_by(|a, b| a.1 == b.1)
            .map(|run| Span::text(run.iter().map(|it| it.0).collect::<String>(), run[0].1))
            .collect()
    }
}

/// Whether it is of a script that has no spaces between words.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF00}'..='\u{FFEF}')
}

pub(super) fn is_bullet(text: &str) -> bool {
    text.chars().count() == 1 && BULLETS.contains(text)
}

/// A number with its signs, or what stands for a missing one.
pub(super) fn is_figure(text: &str) -> bool {
    let letters = text.chars().filter(|it| it.is_alphabetic()).count();
    !text.is_empty()
        && (letters == 0
            || letters < 3 && text.chars().filter(char::is_ascii_digit).count() > letters)
}

/// Such as `3.`, `(b)` or `iv)`.
pub(super) fn is_list_number(text: &str) -> bool {
    let inner = text.trim_start_matches(['(', '[']).trim_end_matches(['.', ')', ']']);
    let is_numeral = inner.len() < 4 && inner.bytes().all(|it| it.is_ascii_digit())
        || inner.chars().count() == 1
        || inner.len() < 5 && inner.bytes().all(|it| b"ivx".contains(&it));
    !inner.is_empty() && inner.len() < text.len() && text.ends_with(['.', ')', ']']) && is_numeral
}
