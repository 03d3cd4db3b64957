//! Where a cell is.

/// The row and the column, counting from 0.
pub(crate) type Position = (u32, u32);

/// The last cell that Excel has.
pub(crate) const LAST: Position = (1_048_575, 16_383);

/// A rectangle of cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub(crate) first: Position,
    pub(crate) last: Position,
}

pub(crate) fn address((row, column): Position) -> String {
    format!("{}{}", letters(column), u64::from(row) + 1)
}

pub(crate) fn letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

pub(crate) fn column_named(letters: &str) -> Option<u32> {
    let is_name =
        (1..=3).contains(&letters.len()) && letters.bytes().all(|it| it.is_ascii_alphabetic());
    let number = is_name.then(|| {
        letters.bytes().fold(0, |sum, it| sum * 26 + u32::from(it.to_ascii_uppercase() - b'A') + 1)
    });
    Some(number? - 1).filter(|it| *it <= LAST.1)
}

pub(crate) fn row_named(digits: &str) -> Option<u32> {
    digits.parse::<u32>().ok()?.checked_sub(1).filter(|it| *it <= LAST.0)
}

/// Of an address such as `B2`.
pub(crate) fn position_of(address: &str) -> Option<Position> {
    let (letters, digits) = address.split_at(address.find(|it: char| it.is_ascii_digit())?);
    Some((row_named(digits)?, column_named(letters)?))
}

impl Area {
    pub(crate) const ALL: Self = Self { first: (0, 0), last: LAST };

    /// Such as `B2`, `$A$1:C3`, `A:A` or `1:3`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.replace('$', "");
        let Some((from, to)) = text.split_once(':') else {
            return position_of(&text).map(|it| Self { first: it, last: it });
        };
        let (from, to) = match (position_of(from), column_named(from)) {
            (Some(from), _) => (from, position_of(to)?),
            (_, Some(from)) => ((0, from), (LAST.0, column_named(to)?)),
            _ => ((row_named(from)?, 0), (row_named(to)?, LAST.1)),
        };
        Some(Self { first: from, last: from }.with(to))
    }

    pub(crate) fn contains(self, (row, column): Position) -> bool {
        (self.first.0..=self.last.0).contains(&row)
            && (self.first.1..=self.last.1).contains(&column)
    }

    /// Grown to hold a cell.
    pub(crate) fn with(self, (row, column): Position) -> Self {
        Self {
            first: (self.first.0.min(row), self.first.1.min(column)),
            last: (self.last.0.max(row), self.last.1.max(column)),
        }
    }
}

impl std::fmt::Display for Area {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}", address(self.first), address(self.last))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_are_named_as_in_a_spreadsheet() {
        for (column, name) in
            [(0, "A"), (25, "Z"), (26, "AA"), (701, "ZZ"), (702, "AAA"), (16383, "XFD")]
        {
            assert_eq!((&*super::letters(column), super::column_named(name)), (name, Some(column)));
        }
    }
}
