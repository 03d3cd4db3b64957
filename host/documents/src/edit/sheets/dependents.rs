//! Which formulas depend on a change. Where that cannot be told, a formula is taken to.

use std::collections::{BTreeSet, HashMap};

use crate::sheets::position::{Area, Position};
use crate::sheets::scan::Formula;

/// After this many passes, every formula that is left is taken to depend on the change.
const MAX_PASSES: usize = 24;
const MAX_NAME_DEPTH: usize = 8;
/// Their arguments do not say which cells they read.
const INDIRECT: [&str; 3] = ["INDIRECT", "OFFSET", "_XLFN.ANCHORARRAY"];
/// Excel knows these only with `_xlfn.` before them.
const NEWER_FUNCTIONS: &str = "CONCAT DAYS IFNA IFS ISOWEEKNUM MAXIFS MINIFS NUMBERVALUE STDEV.P STDEV.S SWITCH TEXTAFTER TEXTBEFORE TEXTJOIN \
    UNICHAR UNICODE VAR.P VAR.S XLOOKUP XMATCH XOR RANK.EQ RANK.AVG PERCENTILE.INC QUARTILE.INC NORM.DIST NORM.INV";

pub(super) enum Name {
    Formula(String),
    /// The index of its sheet, and its cells.
    Table(usize, Area),
}

/// Cells of the sheet with this index, or of any.
type Reference = (Option<usize>, Area);

struct Reader {
    sheet: usize,
    fills: Area,
    reads: Vec<Reference>,
}

pub(super) struct Dependents {
    /// By their names in lower case.
    sheets: HashMap<String, usize>,
    names: Vec<(String, Name)>,
    /// Each is a sheet, a column and a row.
    changed: BTreeSet<(usize, u32, u32)>,
    readers: Vec<Reader>,
}

impl Dependents {
    pub(super) fn new<'a>(
        sheets: impl Iterator<Item = &'a str>,
        mut names: Vec<(String, Name)>,
    ) -> Self {
        names.sort_by(|a, b| a.0.cmp(&b.0));
        Self {
            sheets: sheets.map(str::to_lowercase).zip(0..).collect(),
            names,
            changed: BTreeSet::new(),
            readers: Vec::new(),
        }
    }

    pub(super) fn add_changed(&mut self, sheet: usize, (row, column): Position) {
        self.changed.insert((sheet, column, row));
    }

    pub(super) fn add_formula(&mut self, sheet: usize, at: Position, formula: &Formula) {
        let mut reads = Vec::from_iter(formula.text.is_empty().then_some((None, Area::ALL)));
        self.add_references(&formula.text, sheet, 0, &mut reads);
        self.readers.push(Reader {
            sheet,
            fills: formula.fills.unwrap_or(Area { first: at, last: at }),
            reads,
        });
    }

    /// The cells whose results no longer hold, each with the index of its sheet.
    pub(super) fn find(mut self) -> Vec<(usize, Position)> {
        let mut stale = Vec::new();
        for pass in 0..=MAX_PASSES {
            let count = stale.len();
            for reader in std::mem::take(&mut self.readers) {
                if pass < MAX_PASSES && !reader.reads.iter().any(|it| self.has_changed(*it)) {
                    self.readers.push(reader);
                    continue;
                }
                let Area { first, last } = reader.fills;
                for at in (first.0..=last.0)
                    .flat_map(|row| (first.1..=last.1).map(move |column| (row, column)))
                {
                    self.add_changed(reader.sheet, at);
                    stale.push((reader.sheet, at));
                }
            }
            if stale.len() == count && pass < MAX_PASSES {
                break;
            }
            // A chain of formulas runs down a sheet or up it.
            self.readers.reverse();
        }
        stale
    }

    fn has_changed(&self, (sheet, Area { first, last }): Reference) -> bool {
        sheet.map_or(0..self.sheets.len(), |it| it..it + 1).any(|sheet| {
            let mut from = (sheet, first.1, first.0);
            while let Some(&(_, column, row)) =
                self.changed.range(from..).next().filter(|it| it.0 == sheet && it.1 <= last.1)
            {
                if (first.0..=last.0).contains(&row) {
                    return true;
                }
                from = (sheet, column + u32::from(row > last.0), first.0);
            }
            false
        })
    }

    fn add_references(
        &self,
        formula: &str,
        own_sheet: usize,
        depth: usize,
        reads: &mut Vec<Reference>,
    ) {
        for (word, is_call) in words(formula) {
            let (sheet, rest) =
                word.rsplit_once('!').map_or((Some(own_sheet), word), |(name, rest)| {
                    (
                        self.sheets
                            .get(&name.trim_matches('\'').replace("''", "'").to_lowercase())
                            .copied(),
                        rest,
                    )
                });
            let key = rest.split('[').next().unwrap_or_default().to_lowercase();
            let named = self.names[self.names.partition_point(|it| it.0 < key)..]
                .iter()
                .take_while(|it| it.0 == key);
            for (_, name) in named {
                match name {
                    Name::Table(sheet, area) => reads.push((Some(*sheet), *area)),
                    Name::Formula(text) if depth < MAX_NAME_DEPTH && reads.len() < 1000 => {
                        // A name's reference without `$` moves with the cell that uses it.
                        reads.extend(
                            words(text)
                                .iter()
                                .any(|it| it.0.contains('!') && it.0.matches('$').count() < 2)
                                .then_some((None, Area::ALL)),
                        );
                        self.add_references(text, own_sheet, depth + 1, reads);
                    }
                    Name::Formula(_) => reads.push((None, Area::ALL)),
                }
            }
            let is_resized = is_call
                && ["SUMIF", "AVERAGEIF"].contains(&&*word.to_uppercase())
                && words(formula)
                    .iter()
                    .any(|it| Area::parse(it.0).is_some_and(|it| it.first == it.last));
            match Area::parse(rest).filter(|_| !is_call) {
                Some(area) => reads.push((sheet, area)),
                None if INDIRECT.contains(&&*word.to_uppercase())
                    || key.contains(':')
                    || word.starts_with('[')
                    || is_resized =>
                {
                    reads.push((None, Area::ALL))
                }
                None => {}
            }
        }
    }
}

/// The names and references outside its strings, each with whether a bracket follows it.
fn words(formula: &str) -> Vec<(&str, bool)> {
    let (mut words, mut start, mut quote, mut depth) = (Vec::new(), 0, None, 0_u32);
    for (at, character) in formula.char_indices().chain([(formula.len(), ' ')]) {
        match character {
            _ if quote == Some(character) => {
                (quote, start) = (None, if character == '"' { at + 1 } else { start })
            }
            _ if quote.is_some() => {}
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '"' | '\'' => quote = Some(character),
            _ if character.is_alphanumeric() || "_.$:!\\".contains(character) => {}
            _ => {
                words.extend((start < at).then(|| (&formula[start..at], character == '(')));
                start = at + character.len_utf8();
            }
        }
    }
    words
}

/// A formula as Excel stores it. The error says what would keep the file from opening, and what to do.
pub(super) fn check_formula(formula: &str) -> Result<String, &'static str> {
    let outside: String =
        formula.split('"').step_by(2).flat_map(|it| it.split('\'').step_by(2)).collect();
    let mut depths = outside.chars().scan(0, |depth, it| {
        *depth += i32::from(it == '(') - i32::from(it == ')');
        Some(*depth)
    });
    if formula.trim().is_empty()
        || formula.matches('"').count() % 2 == 1
        || outside.matches('(').count() != outside.matches(')').count()
        || depths.any(|it| it < 0)
    {
        return Err("whose brackets or quotes are not in pairs. Write it as `(=SUM(A1:A3))`.");
    } else if outside.split('{').next().is_some_and(|it| it.contains(';'))
        || formula.trim_end().ends_with(['+', '-', '*', '/', '^', '&', ',', '='])
    {
        return Err(
            "that Excel cannot read. Put commas between arguments, and do not end it with an operator.",
        );
    } else if outside.contains('|') {
        return Err("that starts another program. Start it with `'` to make it text.");
    } else if formula.chars().any(|it| it.is_control() && it != '\n') {
        return Err("with a control character. Leave that out.");
    }
    let mut stored = formula.to_owned();
    for (word, _) in words(formula)
        .into_iter()
        .rev()
        .filter(|it| it.1 && NEWER_FUNCTIONS.split(' ').any(|name| name.eq_ignore_ascii_case(it.0)))
    {
        stored.insert_str(word.as_ptr() as usize - formula.as_ptr() as usize, "_xlfn.");
    }
    Ok(stored)
}
