//! The columns that the phrases of some lines stand in.

use std::ops::Range;

use crate::pdf::lines::{Line, is_figure};

/// From left to right, each with where its text starts and ends.
pub(super) struct Bands(pub(super) Vec<(f32, f32)>);

impl Bands {
    /// The lines with the most phrases set the columns. A phrase that reaches over two of those spans them.
    pub(super) fn of(rows: &[Vec<Line<'_>>]) -> Self {
        let (mut own, mut order): (_, Vec<_>) = (Self(Vec::new()), rows.iter().collect());
        order.sort_by_key(|row| {
            std::cmp::Reverse((row.len(), row.iter().filter(|it| is_figure(&it.plain())).count()))
        });
        for (row, phrase) in order.iter().flat_map(|row| row.iter().map(move |it| (row, it))) {
            let ((left, right), touched) = (extent(phrase), own.touched(phrase));
            let is_shared = row.iter().filter(|it| own.touched(it) == touched).count() > 1;
            match touched.len() {
                0 if row.len() > 1 => own.0.insert(touched.start, (left, right)),
                1 if !is_shared && (row.len() > 1 || touched.start == 0) => {
                    own.0[touched.start] =
                        (own.0[touched.start].0.min(left), own.0[touched.start].1.max(right))
                }
                _ => {}
            }
        }
        own.join_halves(rows);
        own
    }

    /// The indices of those that a phrase reaches into.
    pub(super) fn touched(&self, phrase: &Line<'_>) -> Range<usize> {
        let (left, right) = extent(phrase);
        self.0.partition_point(|it| it.1 <= left)..self.0.partition_point(|it| it.0 < right)
    }

    /// As [`Bands::touched`], or else the nearest.
    pub(super) fn place(&self, phrase: &Line<'_>) -> Range<usize> {
        let (touched, (left, right)) = (self.touched(phrase), extent(phrase));
        let next = touched.start;
        match (
            next.checked_sub(1).map(|it| left - self.0[it].1),
            self.0.get(next).map(|it| it.0 - right),
        ) {
            _ if !touched.is_empty() => touched,
            // A heading in the middle of a gap is over both sides of it.
            (Some(before), Some(after))
                if before < 2.0 * after + 2.0 && after < 2.0 * before + 2.0 && next > 1 =>
            {
                next - 1..next + 1
            }
            (Some(before), after) if after.is_none_or(|it| before < it) => next - 1..next,
            _ => next..next + 1,
        }
    }

    /// Joins a column of currency signs to its amounts, and a column that holds only another's heading to that one.
    fn join_halves(&mut self, rows: &[Vec<Line<'_>>]) {
        let mut index = 0;
        while index + 1 < self.0.len() {
            let own = |band: usize| -> Vec<_> {
                rows.iter()
                    .map(|row| row.iter().find(|it| self.touched(it) == (band..band + 1)))
                    .collect()
            };
            let (left, right) = (own(index), own(index + 1));
            let is_signs = |side: &[Option<&Line<'_>>], signs: &str| {
                side.iter().flatten().all(|it| it.plain().chars().all(|it| signs.contains(it)))
            };
            let size = left.iter().flatten().next().map_or(0.0, |it| it.size);
            let is_near = self.0[index + 1].0 - self.0[index].1 < 2.5 * size || index == 0;
            let are_apart = left.iter().zip(&right).any(|(a, b)| a.is_some() && b.is_some());
            let is_rare =
                |side: &[Option<&Line<'_>>]| side.iter().flatten().count() <= 2.max(rows.len() / 8);
            if is_signs(&left, "$€£¥")
                || is_signs(&right, "%*†") && is_near
                || !are_apart && is_near && (is_rare(&left) || is_rare(&right))
            {
                self.0[index].1 = self.0.remove(index + 1).1;
            } else {
                index += 1;
            }
        }
    }
}

/// Without the dots that lead on to the next column.
fn extent(phrase: &Line<'_>) -> (f32, f32) {
    let last = phrase.words.iter().rfind(|it| !it.text.chars().all(|it| matches!(it, '.' | '…')));
    (phrase.area.left, last.map_or(phrase.area.right, |it| it.area.right))
}
