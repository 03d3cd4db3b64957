//! The records of xls and xlsb that say how cells look. [MS-XLS] and [MS-XLSB] have their layouts.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::display::{Format, Look, marked};
use super::position::Position;
use crate::binary::Data;
use crate::model::{Shift, Span, Style};
use crate::package::Package;

#[derive(Default)]
pub(super) struct Appearance {
    pub(super) is_1904: bool,
    pub(super) sheets: Vec<SheetAppearance>,
    codes: HashMap<u32, String>,
    fonts: Vec<Style>,
    looks: Vec<Look>,
    /// For each shared string, where each of its fonts starts, in UTF-16 units, and that font's index.
    font_runs: Vec<Vec<(usize, usize)>>,
}

#[derive(Default)]
pub(super) struct SheetAppearance {
    /// Its part, in an xlsb file.
    pub(super) part: String,
    /// The index of each cell's look, and that of its shared string.
    pub(super) cells: HashMap<Position, (usize, Option<usize>)>,
    pub(super) hidden_rows: Vec<Range<u32>>,
    pub(super) hidden_columns: Vec<Range<u32>>,
}

/// Both formats have a font's flags, and whether it is raised, in the same places but for two bytes.
fn font(data: Data<'_>, shift_at: usize) -> Style {
    let shift = [Shift::None, Shift::Up, Shift::Down]
        .get(data.index(shift_at, 2))
        .copied()
        .unwrap_or_default();
    Style { struck: data.number(2, 2) & 8 != 0, shift, ..Style::default() }
}

impl Appearance {
    pub(super) fn look(&self, index: usize) -> Cow<'_, Look> {
        self.looks.get(index).map(Cow::Borrowed).unwrap_or_default()
    }

    pub(super) fn marked(&self, text: String, string: Option<usize>, look: &Look) -> String {
        let Some(runs) = string.and_then(|it| self.font_runs.get(it)).filter(|it| !it.is_empty())
        else {
            return look.marked(text);
        };
        let (units, mut spans): (Vec<_>, _) = (text.encode_utf16().collect(), Vec::new());
        let (mut start, mut style) = (0, &look.style);
        for (end, font) in runs.iter().copied().chain([(units.len(), 0)]) {
            let end = end.clamp(start, units.len());
            spans.push(Span::text(String::from_utf16_lossy(&units[start..end]), style));
            (start, style) = (end, self.fonts.get(font).unwrap_or(&look.style));
        }
        marked(spans)
    }

    fn add_look(&mut self, font: usize, format: u32) {
        self.looks.push(Look {
            format: Format::with_id(format, &self.codes),
            style: self.fonts.get(font).cloned().unwrap_or_default(),
        });
    }

    pub(super) fn of_xls(stream: &[u8]) -> Self {
        let (mut own, mut is_biff8) = (Self::default(), true);
        let mut records = xls_records(stream).peekable();
        while let Some((kind, data)) = records.next() {
            match kind {
                0x0809 => is_biff8 = data.number(0, 2) == 0x0600,
                0x0022 => own.is_1904 = data.number(0, 2) == 1,
                // No font has the index 4.
                0x0031 => {
                    own.fonts.extend(vec![font(data, 8); if own.fonts.len() == 4 { 2 } else { 1 }])
                }
                0x041E if is_biff8 => {
                    _ = own.codes.insert(
                        data.number(0, 2),
                        data.text(5, data.index(2, 2), data.number(4, 1) & 1 == 1),
                    )
                }
                0x041E => {
                    _ = own.codes.insert(data.number(0, 2), data.text(3, data.index(2, 1), false))
                }
                0x00E0 => own.add_look(data.index(0, 2), data.number(2, 2)),
                0x0085 => own.sheets.push(SheetAppearance::of_xls(
                    stream.get(data.index(0, 4)..).unwrap_or_default(),
                )),
                0x00FC => {
                    let more = std::iter::from_fn(|| {
                        records.next_if(|it| it.0 == 0x003C).map(|it| it.1.0)
                    });
                    own.font_runs = xls_font_runs(data.0, more);
                }
                _ => {}
            }
        }
        own
    }

    pub(super) fn of_xlsb(package: &mut Package<'_>) -> Self {
        let (mut own, main) = (Self::default(), package.main_part());
        let related = package.relations(&main);
        let mut is_in_cell_looks = false;
        for part in ["xl/styles.bin", "xl/sharedStrings.bin", &main] {
            for (kind, data) in xlsb_records(&package.read(part).unwrap_or_default()) {
                match kind {
                    43 => own.fonts.push(font(data, 6)),
                    44 => {
                        _ = own
                            .codes
                            .insert(data.number(0, 2), data.text(6, data.index(2, 4), true))
                    }
                    617 | 618 => is_in_cell_looks = kind == 617,
                    47 if is_in_cell_looks => own.add_look(data.index(4, 2), data.number(2, 2)),
                    19 => {
                        let runs = data
                            .0
                            .get(9 + 2 * data.index(1, 4)..)
                            .filter(|_| data.number(0, 1) & 1 == 1);
                        let count = data.index(5 + 2 * data.index(1, 4), 4);
                        own.font_runs
                            .push(font_runs(runs.unwrap_or_default()).take(count).collect());
                    }
                    153 => own.is_1904 = data.number(0, 1) & 1 == 1,
                    156 => {
                        let part = related
                            .target(Some(&data.text(12, data.index(8, 4), true)))
                            .unwrap_or_default();
                        own.sheets.push(SheetAppearance::of_xlsb(
                            part,
                            &package.read(part).unwrap_or_default(),
                        ));
                    }
                    _ => {}
                }
            }
        }
        own
    }
}

impl SheetAppearance {
    fn of_xls(stream: &[u8]) -> Self {
        let mut own = Self::default();
        for (kind, data) in xls_records(stream) {
            let (row, column) = (data.number(0, 2), data.number(2, 2));
            match kind {
                0x0006 | 0x0203 | 0x0204 | 0x027E => {
                    _ = own.cells.insert((row, column), (data.index(4, 2), None))
                }
                0x00FD => {
                    _ = own.cells.insert((row, column), (data.index(4, 2), Some(data.index(6, 4))))
                }
                0x00BD => {
                    let looks = data
                        .0
                        .get(4..)
                        .unwrap_or_default()
                        .chunks_exact(6)
                        .map(|it| (Data(it).index(0, 2), None));
                    own.cells.extend((column..).map(|it| (row, it)).zip(looks));
                }
                0x0208 if data.number(12, 1) & 0x20 != 0 => own.hidden_rows.push(row..row + 1),
                0x007D if data.number(8, 1) & 1 != 0 => {
                    own.hidden_columns.push(data.number(0, 2)..data.number(2, 2) + 1)
                }
                _ => {}
            }
        }
        own
    }

    fn of_xlsb(part: &str, bytes: &[u8]) -> Self {
        let (mut own, mut row) = (Self { part: part.into(), ..Self::default() }, 0);
        for (kind, data) in xlsb_records(bytes) {
            match kind {
                0 => {
                    row = data.number(0, 4);
                    own.hidden_rows.extend(
                        (data.number(11, 1) & 0x10 != 0).then(|| row..row.saturating_add(1)),
                    );
                }
                2..=11 => {
                    _ = own.cells.insert(
                        (row, data.number(0, 4)),
                        (data.index(4, 3), (kind == 7).then(|| data.index(8, 4))),
                    )
                }
                60 if data.number(16, 1) & 1 != 0 => {
                    own.hidden_columns.push(data.number(0, 4)..data.number(4, 4).saturating_add(1))
                }
                _ => {}
            }
        }
        own
    }
}

/// Up to the end of the workbook's own records, or of a sheet's.
fn xls_records(mut rest: &[u8]) -> impl Iterator<Item = (u32, Data<'_>)> {
    let records = std::iter::from_fn(move || {
        let (kind, data) = (Data(rest).number(0, 2), rest.get(4..4 + Data(rest).index(2, 2))?);
        rest = &rest[4 + data.len()..];
        Some((kind, Data(data)))
    });
    records.take_while(|it| it.0 != 0x000A)
}

fn xlsb_records(mut rest: &[u8]) -> impl Iterator<Item = (usize, Data<'_>)> {
    // Seven bits a byte, the lowest first.
    fn number(rest: &mut &[u8]) -> Option<usize> {
        let bytes = rest.split_off(..=rest.iter().take(4).position(|it| it & 0x80 == 0)?)?;
        Some(bytes.iter().rev().fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7F)))
    }
    std::iter::from_fn(move || {
        let (kind, length) = (number(&mut rest)?, number(&mut rest)?);
        Some((kind, Data(rest.split_off(..length)?)))
    })
}

fn font_runs(bytes: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    bytes.chunks_exact(4).map(|it| (Data(it).index(0, 2), Data(it).index(2, 2)))
}

/// The table of strings goes on in further records. Where a string's characters do, a byte says again how wide they are.
fn xls_font_runs<'a>(
    first: &'a [u8],
    more: impl Iterator<Item = &'a [u8]>,
) -> Vec<Vec<(usize, usize)>> {
    let (mut bytes, mut breaks) = (first.to_vec(), std::collections::VecDeque::new());
    for record in more {
        breaks.push_back(bytes.len());
        bytes.extend(record);
    }
    let (data, mut at, mut all) = (Data(&bytes), 8, Vec::new());
    while at < bytes.len() {
        let (mut characters, flags) = (data.index(at, 2), data.index(at + 2, 1));
        let (count_bytes, extra_bytes) =
            (if flags & 8 == 0 { 0 } else { 2 }, if flags & 4 == 0 { 0 } else { 4 });
        let (runs, extra) =
            (data.index(at + 3, count_bytes), data.index(at + 3 + count_bytes, extra_bytes));
        let mut width = 1 + (flags & 1);
        at += 3 + count_bytes + extra_bytes;
        while let Some(end) = breaks.pop_front_if(|end| *end < at + characters * width) {
            if end >= at {
                characters -= (end - at) / width;
                (at, width) = (end + 1, 1 + (data.index(end, 1) & 1));
            }
        }
        at += characters * width;
        all.push(font_runs(bytes.get(at..).unwrap_or_default()).take(runs).collect());
        at += 4 * runs + extra;
    }
    all
}
