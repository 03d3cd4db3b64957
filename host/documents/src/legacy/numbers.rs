//! The numbers and bullets of a doc file's paragraphs. [MS-DOC] has the layouts.

use std::collections::{HashMap, VecDeque};
use std::io::Cursor;

use office_oxide::cfb::CfbReader;

use crate::binary::Data;
use crate::model::Paragraph;
use crate::word::lists::{Item, LEVELS, Level, List, Lists};

/// By the numbers that the file gives them.
const FORMATS: &str = "decimal upperRoman lowerRoman upperLetter lowerLetter ordinal cardinalText ordinalText hex chicago \
    ideographDigital japaneseCounting aiueo iroha decimalFullWidth decimal japaneseLegal japaneseDigitalTenThousand \
    decimalEnclosedCircle decimalFullWidth2 aiueoFullWidth irohaFullWidth decimalZero bullet ganada chosung \
    decimalEnclosedFullstop decimalEnclosedParen decimalEnclosedCircleChinese ideographEnclosedCircle ideographTraditional \
    ideographZodiac ideographZodiacTraditional taiwaneseCounting ideographLegalTraditional taiwaneseCountingThousand \
    taiwaneseDigital chineseCounting chineseLegalSimplified chineseCountingThousand";
/// Indices in the file's table of tables.
const STYLES: usize = 1;
const PARAGRAPH_PAGES: usize = 13;
const PIECES: usize = 33;
const DEFINITIONS: usize = 73;
const LISTS: usize = 74;
const PAGE_BYTES: usize = 512;
const MAX_ANCESTORS: usize = 32;

/// For each text, what the paragraphs that have it show, in order.
#[derive(Default)]
pub(super) struct Numbers(HashMap<String, VecDeque<Option<Item>>>);

impl Numbers {
    /// None for a file from before Word 97.
    pub(super) fn read(bytes: &[u8]) -> Option<Self> {
        let mut file = CfbReader::new(Cursor::new(bytes)).ok()?;
        let main = file.open_stream("WordDocument").ok()?;
        let main = Some(Data(&main)).filter(|it| it.number(0, 2) == 0xA5EC)?;
        let tables = file
            .open_stream(if main.number(0x0A, 2) & 0x200 == 0 { "0Table" } else { "1Table" })
            .ok()?;
        let start_of = |index: usize| Data(&tables).after(main.index(0x9A + 8 * index, 4));
        let table = |index: usize| start_of(index).part(0, main.index(0x9E + 8 * index, 4));
        let mut lists = lists(
            Some(start_of(DEFINITIONS)).filter(|_| !table(DEFINITIONS).0.is_empty())?,
            table(LISTS),
        );
        let (styles, settings) =
            (styles(table(STYLES)), paragraph_settings(main, table(PARAGRAPH_PAGES)));

        let (mut own, mut text, mut fields) = (Self::default(), String::new(), Vec::new());
        for (at, character) in characters(main, table(PIECES)) {
            match character {
                '\u{13}' => fields.push(false),
                '\u{14}' => {
                    fields.last_mut().into_iter().for_each(|is_at_result| *is_at_result = true)
                }
                '\u{15}' => _ = fields.pop(),
                '\r' | '\u{7}' | '\u{C}' => {
                    let direct = settings
                        .get(settings.partition_point(|it| it.0 <= at))
                        .map_or(Data(&[]), |it| it.1);
                    let line = std::iter::successors(styles.get(direct.index(0, 2)), |it| {
                        styles.get(it.0)
                    })
                    .take(MAX_ANCESTORS);
                    let setting = |code| {
                        [direct]
                            .into_iter()
                            .chain(line.clone().map(|it| it.1))
                            .find_map(|it| setting(it.after(2), code))
                    };
                    let item = setting(0x460B).filter(|_| character != '\u{C}').and_then(|list| {
                        lists.next(list, setting(0x260A).map(|it| it as u8), None)
                    });
                    own.0.entry(std::mem::take(&mut text)).or_default().push_back(item);
                }
                _ => text.extend(
                    (character.is_alphanumeric() && fields.iter().all(|it| *it))
                        .then_some(character),
                ),
            }
        }
        own.0.remove("");
        Some(own)
    }

    pub(super) fn take(&mut self, paragraph: &Paragraph) -> Option<Item> {
        let letters = paragraph
            .spans
            .iter()
            .filter(|it| !it.is_object)
            .flat_map(|it| it.text.chars())
            .filter(|it| it.is_alphanumeric());
        self.0.get_mut(&letters.collect::<String>())?.pop_front()?
    }
}

/// Each with where it is in the main stream.
fn characters<'a>(main: Data<'a>, mut pieces: Data<'a>) -> impl Iterator<Item = (usize, char)> {
    while pieces.number(0, 1) == 1 {
        pieces = pieces.after(3 + pieces.index(1, 2));
    }
    let (pieces, count) =
        (pieces.after(5), pieces.after(5).part(0, pieces.index(1, 4)).0.len() / 12);
    let all = (0..count).flat_map(move |index| {
        let (place, length) = (
            pieces.index(4 * (count + 1) + 8 * index + 2, 4),
            pieces.index(4 * index + 4, 4).saturating_sub(pieces.index(4 * index, 4)),
        );
        let (start, width) =
            if place & 1 << 30 == 0 { (place, 2) } else { ((place & !(1 << 30)) / 2, 1) };
        let text: Vec<_> = main
            .text(start, length, width == 2)
            .encode_utf16()
            .map(|it| char::from_u32(it.into()).unwrap_or(' '))
            .collect();
        (start..).step_by(width).zip(text)
    });
    all.take(main.0.len())
}

/// For each paragraph, in order of where it ends in the main stream: that end, and its style's index followed by its settings.
fn paragraph_settings<'a>(main: Data<'a>, pages: Data<'_>) -> Vec<(usize, Data<'a>)> {
    let (count, mut all) = (pages.0.len() / 8, Vec::new());
    for page in (0..count)
        .map(|it| main.part(PAGE_BYTES * pages.index(4 * (count + 1 + it), 3), PAGE_BYTES))
    {
        let runs = page.index(PAGE_BYTES - 1, 1);
        all.extend((0..runs).map(|run| {
            let own = match 2 * page.index(4 * (runs + 1) + 13 * run, 1) {
                0 => Data(&[]),
                at if page.index(at, 1) == 0 => page.part(at + 2, 2 * page.index(at + 1, 1)),
                at => page.part(at + 1, 2 * page.index(at, 1) - 1),
            };
            (page.index(4 * run + 4, 4), own)
        }));
    }
    all.sort_by_key(|it| it.0);
    all
}

/// For each style: the index of its base, and its own index followed by its settings for paragraphs.
fn styles(sheet: Data<'_>) -> Vec<(usize, Data<'_>)> {
    let mut rest = sheet.after(2 + sheet.index(0, 2));
    let style = |_| {
        let own = rest.part(2, rest.index(0, 2));
        rest = rest.after(2 + own.0.len().next_multiple_of(2));
        let name = own.after(sheet.index(4, 2));
        let settings = name.after(4 + 2 * name.index(0, 2));
        (
            own.index(2, 2) >> 4,
            settings.part(2, if own.index(2, 2) & 15 == 1 { settings.index(0, 2) } else { 0 }),
        )
    };
    (0..sheet.index(2, 2)).map(style).collect()
}

fn setting(mut settings: Data<'_>, wanted: u32) -> Option<u32> {
    while settings.0.len() > 2 {
        let code = settings.number(0, 2);
        let length = match code >> 13 {
            0 | 1 => 1,
            2 | 4 | 5 => 2,
            3 => 4,
            7 => 3,
            _ => 1 + settings.index(2, if code == 0xD608 { 2 } else { 1 }),
        };
        if code == wanted {
            return Some(settings.number(2, length));
        }
        settings = settings.after(2 + length);
    }
    None
}

fn lists(definitions: Data<'_>, lists: Data<'_>) -> Lists {
    let count = definitions.index(0, 2);
    let (mut rest, mut levels) = (definitions.after(2 + 28 * count), HashMap::new());
    for own in (0..count).map(|it| definitions.after(2 + 28 * it)) {
        let is_simple = own.number(26, 1) & 1 == 1;
        let all: [Level; LEVELS] = std::array::from_fn(|it| {
            if it == 0 || !is_simple { level(&mut rest) } else { Level::default() }
        });
        levels.insert(own.number(0, 4), all);
    }
    let count = lists.index(0, 4).min(lists.0.len() / 16);
    let mut rest = lists.after(4 + 16 * count);
    let list = |index: usize| {
        let (own, definition) = (lists.after(4 + 16 * index), lists.number(4 + 16 * index, 4));
        let mut list = List {
            definition,
            levels: levels.get(&definition).cloned().unwrap_or_default(),
            restarts: [None; LEVELS],
        };
        rest = rest.after(4);
        for _ in 0..own.number(12, 1) {
            let (start, flags) = (rest.number(0, 4), rest.index(4, 1));
            let at = (flags & 15).min(LEVELS - 1);
            rest = rest.after(8);
            if flags & 0x20 != 0 {
                list.levels[at] = level(&mut rest);
            }
            list.restarts[at] = (flags & 0x10 != 0).then_some(if flags & 0x20 == 0 {
                start
            } else {
                list.levels[at].start
            });
        }
        (index as u32 + 1, list)
    };
    Lists::of((0..count).map(list).collect())
}

fn level(rest: &mut Data<'_>) -> Level {
    let (own, pattern) = (*rest, rest.after(28 + rest.index(24, 1) + rest.index(25, 1)));
    *rest = pattern.after(2 + 2 * pattern.index(0, 2));
    let sign =
        |it: char| if (it as usize) < LEVELS { format!("%{}", it as usize + 1) } else { it.into() };
    Level {
        start: own.number(0, 4),
        format: FORMATS
            .split(' ')
            .nth(own.index(4, 1))
            .unwrap_or(if own.index(4, 1) == 0xFF { "none" } else { "decimal" })
            .into(),
        pattern: pattern.text(2, pattern.index(0, 2), true).chars().map(sign).collect(),
        is_legal: own.number(5, 1) & 4 != 0,
        restarts_after: (own.number(5, 1) & 8 != 0).then(|| own.index(26, 1)),
        style: None,
    }
}
