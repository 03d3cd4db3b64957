//! Joining glyphs into words. Distances are shares of the font's size.

use foldhash::HashMap;
use hayro_interpret::hayro_cmap::BfString;
use unicode_bidi::{BidiClass, bidi_class};
use unicode_normalization::UnicodeNormalization;

use super::geometry::Area;
use super::ink::Glyph;
use crate::model::Shift;

/// A wider gap is a space.
pub(super) const SPACE: f32 = 0.14;
/// The accents that TeX draws as glyphs of their own, and the marks that they stand for.
const ACCENTS: [(&str, &str); 2] = [
    ("`´ˆ˜¯˘˙¨˚˝", "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30A}\u{30B}"),
    ("ˇ¸˛", "\u{30C}\u{327}\u{328}"),
];

/// Glyphs that touch, in one style.
#[derive(Clone)]
pub(super) struct Word {
    /// From left to right, whichever way it is read.
    pub(super) text: String,
    /// On the page once that is turned by `degrees`. A raised or lowered word has the height of the line that it is on.
    pub(super) area: Area,
    pub(super) baseline: f32,
    pub(super) size: f32,
    pub(super) degrees: i16,
    pub(super) shift: Shift,
    pub(super) is_bold: bool,
    pub(super) is_fixed: bool,
    pub(super) tag: Option<i32>,
    /// The page draws a space after it.
    pub(super) has_space: bool,
}

impl Word {
    pub(super) fn area_on_page(&self) -> Area {
        self.area.turned(-self.degrees)
    }

    fn has_style_of(&self, glyph: &Glyph) -> bool {
        (self.degrees, self.is_bold, self.tag) == (glyph.degrees, glyph.is_bold, glyph.tag)
            && (self.baseline - glyph.baseline).abs() < 0.1 * self.size
            && (self.size - glyph.size).abs() < 0.1 * self.size
    }
}

pub(super) fn is_right_to_left(character: char) -> bool {
    character >= '\u{590}' && matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

pub(super) fn join(glyphs: Vec<Glyph>) -> Vec<Word> {
    let (mut words, mut text, mut last_left) = (Vec::<Word>::new(), String::new(), 0.0);
    for glyph in without_repeats(glyphs) {
        text.clear();
        match &glyph.text {
            BfString::Char(own) => text.push(*own),
            BfString::String(own) if own.contains(is_right_to_left) => {
                text.extend(own.chars().rev())
            }
            BfString::String(own) => text += own,
        }
        let Glyph { left, right, baseline, size, degrees, is_bold, is_fixed, tag, .. } = glyph;
        match words.last_mut().filter(|it| !it.has_space) {
            last if text
                .trim_matches(|it: char| {
                    it.is_whitespace() || matches!(it, '\u{200B}'..='\u{200F}' | '\u{FEFF}')
                })
                .is_empty() =>
            {
                last.into_iter().for_each(|it| it.has_space = right - left > 0.05 * size);
            }
            Some(word)
                if (word.baseline - baseline).abs() < 0.4 * size
                    && (last_left - 0.2 * size..word.area.right - 0.15 * size).contains(&left)
                    && let Some(letter) = accented(word, &text) =>
            {
                word.text.pop();
                word.text += &letter;
                word.area.right = word.area.right.max(right);
            }
            Some(word)
                if word.has_style_of(&glyph)
                    && left >= last_left
                    && left >= word.area.right - 0.7 * size
                    && left < word.area.right + SPACE * size =>
            {
                word.text += &text;
                word.area.right = word.area.right.max(right);
            }
            Some(word)
                if word.has_style_of(&glyph) && (right - word.area.left).abs() < SPACE * size =>
            {
                word.text.insert_str(0, &text);
                word.area.left = left;
            }
            _ => {
                let area = Area {
                    left,
                    top: baseline - 0.75 * size,
                    right,
                    bottom: baseline + 0.2 * size,
                };
                words.push(Word {
                    text: text.clone(),
                    area,
                    baseline,
                    size,
                    degrees,
                    shift: Shift::None,
                    is_bold,
                    is_fixed,
                    tag,
                    has_space: false,
                });
            }
        }
        last_left = left;
    }
    find_shifts(&mut words);
    words
}

/// Text is drawn twice to make it bold, to outline it, or to give it a shadow.
pub(super) fn without_repeats(mut glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let mut seen =
        HashMap::<_, (f32, f32)>::with_capacity_and_hasher(glyphs.len(), Default::default());
    glyphs.retain(|glyph| {
        let first = match &glyph.text {
            BfString::Char(own) => Some(*own),
            BfString::String(own) => own.chars().next(),
        };
        let (near, cell) =
            ((0.1 * glyph.size).min(0.4 * (glyph.right - glyph.left)).max(0.01), |place: f32| {
                (place / 3.0).floor() as i32
            });
        let key = |x, y| (first, glyph.degrees, glyph.size as i32, x, y);
        let mut cells = (cell(glyph.left - near.min(3.0))..=cell(glyph.left + near.min(3.0)))
            .flat_map(|x| {
                (cell(glyph.baseline - near.min(3.0))..=cell(glyph.baseline + near.min(3.0)))
                    .map(move |y| key(x, y))
            });
        let is_repeat = cells.any(|it| {
            seen.get(&it).is_some_and(|(x, y)| {
                (x - glyph.left).abs() <= near && (y - glyph.baseline).abs() <= near
            })
        });
        seen.insert(key(cell(glyph.left), cell(glyph.baseline)), (glyph.left, glyph.baseline));
        !is_repeat
    });
    glyphs
}

/// The letter that a glyph makes with the word's last, which it lies over, if one of them is an accent.
fn accented(word: &Word, text: &str) -> Option<String> {
    let mark = |sign: char| {
        ACCENTS
            .iter()
            .find_map(|(signs, marks)| marks.chars().nth(signs.chars().position(|it| it == sign)?))
    };
    let pair = word
        .text
        .chars()
        .next_back()
        .zip(text.chars().next())
        .filter(|_| text.chars().count() == 1);
    let found = pair
        .and_then(|(last, own)| mark(last).map(|it| (own, it)).or(mark(own).map(|it| (last, it))));
    let (letter, mark) = found.filter(|it| it.0.is_alphabetic() && is_plain(it.0))?;
    Some([if letter == 'ı' { 'i' } else { letter }, mark].into_iter().nfc().collect())
}

fn is_plain(letter: char) -> bool {
    !ACCENTS.iter().any(|it| it.0.contains(letter))
}

/// Marks the words that are raised or lowered beside another, and puts them on its line.
fn find_shifts(words: &mut [Word]) {
    /// No line has more words than this near its height.
    const REACH: usize = 200;
    let mut order: Vec<_> = (0..words.len()).collect();
    order.sort_by(|a, b| words[*a].baseline.total_cmp(&words[*b].baseline));
    let mut ranks = vec![0; words.len()];
    order.iter().enumerate().for_each(|(rank, index)| ranks[*index] = rank);
    let baselines: Vec<_> = order.iter().map(|it| words[*it].baseline).collect();
    for index in 0..words.len() {
        let own = &words[index];
        let is_host = |host: &&Word| {
            let (rise, gap) = (
                (host.baseline - own.baseline) / host.size,
                (own.area.left - host.area.right).max(host.area.left - own.area.right) / host.size,
            );
            let is_smaller = (0.4..0.9).contains(&(own.size / host.size));
            let is_lifted_digit = own.size <= host.size
                && rise > 0.25
                && gap < SPACE
                && own.area.left > host.area.left
                && own.text.len() < 4;
            host.degrees == own.degrees
                && host.shift == Shift::None
                && (-0.3..0.4).contains(&gap)
                && ((0.15..0.65).contains(&rise) || (-0.4..-0.08).contains(&rise))
                && (is_smaller || is_lifted_digit)
        };
        let is_near = |rank: &usize| (baselines[*rank] - own.baseline).abs() < 1.5 * own.size;
        let near = (ranks[index] + 1..order.len())
            .take(REACH)
            .take_while(is_near)
            .chain((0..ranks[index]).rev().take(REACH).take_while(is_near));
        let host = near
            .filter(|it| (baselines[*it] - own.baseline).abs() > 0.05 * own.size)
            .map(|it| &words[order[it]])
            .find(is_host);
        // The further words of an exponent follow its first.
        let before = index.checked_sub(1).map(|it| (&words[it], baselines[ranks[it]])).filter(
            |(before, baseline)| {
                before.shift != Shift::None
                    && (baseline - own.baseline).abs() < 0.1 * own.size
                    && (-0.1..0.6).contains(&((own.area.left - before.area.right) / own.size))
                    && own.size < 0.9 * before.size
            },
        );
        if let Some(Word { baseline, area, size, .. }) = host.or(before.map(|it| it.0)).cloned() {
            let own = &mut words[index];
            own.shift = Shift::by(baseline - own.baseline);
            (own.baseline, own.size, own.area.top, own.area.bottom) =
                (baseline, size, area.top, area.bottom);
        }
    }
}

/// A font that maps its glyphs to the wrong letters gives words in which signs, digits and capitals follow each
/// other at random. A page that is mostly such words is taken to have no known letters.
pub(super) fn mark_garbage(words: &mut [Word]) {
    let is_garbage = |word: &Word| {
        let inner = word.text.trim_matches(|it: char| !it.is_alphanumeric());
        let is_odd = |it: char| {
            matches!(
                it,
                '!' | '"' | '#' | '$' | '%' | '\\' | '^' | '`' | '{' | '|' | '}' | '~' | '¡'..='¿'
            ) && it != '·'
        };
        let has_vowel = inner.contains(|it: char| "aeiouyAEIOUY".contains(it));
        inner.contains(is_odd) || !has_vowel && inner.chars().all(|it| it.is_ascii_alphabetic())
    };
    let long: Vec<_> = words.iter().filter(|it| it.text.len() > 3 && !it.is_fixed).collect();
    if long.len() >= 20 && 2 * long.iter().filter(|it| is_garbage(it)).count() > long.len() {
        words.iter_mut().for_each(|it| it.text = char::REPLACEMENT_CHARACTER.into());
    }
}
