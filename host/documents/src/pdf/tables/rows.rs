//! Telling a table's new row from the next line of the same one.

use std::ops::Range;

use crate::pdf::geometry::{Area, median};
use crate::pdf::lines::{Line, is_figure};

/// One line of a table: its phrases, each with its columns.
pub(super) type Placed<'w> = Vec<(Range<usize>, Line<'w>)>;

pub(super) fn area_of(line: &Placed<'_>) -> Area {
    Area::around(line.iter().map(|it| it.1.area))
}

/// How many of its phrases past the first column are numbers.
pub(super) fn figures(line: &Placed<'_>) -> usize {
    line.iter().filter(|it| it.0.start > 0 && is_figure(&it.1.plain())).count()
}

/// The lines of each row. `is_ruled_above` says whether a rule lies between a line and the one before it.
pub(super) fn group(
    lines: &[Placed<'_>],
    first_column: (f32, f32),
    is_ruled_above: impl Fn(usize) -> bool,
) -> Vec<Range<usize>> {
    let step = |index: usize| area_of(&lines[index]).bottom - area_of(&lines[index - 1]).bottom;
    let label = |index: usize| lines[index].first().filter(|it| it.0.start == 0).map(|it| &it.1);
    let has_values = |index: usize| lines[index].iter().any(|it| it.0.start > 0);
    let starts: Vec<_> = (1..lines.len())
        .filter(|it| label(*it).is_some() && has_values(*it) && has_values(*it - 1))
        .collect();
    let usual_step = median(starts.iter().map(|it| step(*it)));
    let is_of_figures = 2 * lines.iter().filter(|it| figures(it) > 0).count()
        >= (0..lines.len()).filter(|it| has_values(*it)).count();
    let is_all_ruled = 3 * starts.iter().filter(|it| is_ruled_above(**it)).count()
        > 2 * starts.len()
        && (1..lines.len()).filter(|it| is_ruled_above(*it)).count() > 2;

    let mut rows = Vec::<Range<usize>>::new();
    for index in 0..lines.len() {
        let goes_on = |row: &&mut Range<usize>| {
            let (size, row) = (lines[index][0].1.size, (**row).clone());
            let row_has = |test: &dyn Fn(usize) -> bool| row.clone().any(test);
            let clashes = lines[index].iter().any(|own| {
                own.0.start > 0
                    && is_figure(&own.1.plain())
                    && row_has(&|it| {
                        lines[it]
                            .iter()
                            .any(|it| it.0.start == own.0.start && is_figure(&it.1.plain()))
                    })
            });
            let earlier = row.clone().rev().find_map(label);
            // Whether this line's label goes on from the one before.
            let continues = label(index).zip(earlier).is_some_and(|(own, earlier)| {
                let (text, before) = (own.plain(), earlier.plain());
                let was_full = earlier.area.right + own.words[0].area.width() > first_column.1
                    && earlier.words.len() > 1;
                let is_alike = own.words[0].is_bold == earlier.words[0].is_bold
                    && own.area.left > earlier.area.left - 2.0
                    && !before.ends_with(':');
                let is_lower = text.starts_with(|it: char| it.is_lowercase() || it == '(')
                    && !before.starts_with(char::is_lowercase)
                    || row.len() > 1 && text.starts_with(char::is_lowercase);
                is_alike
                    && (is_lower
                        || before.ends_with([',', '-', '/', '&'])
                        || was_full
                            && (step(index) < 0.92 * usual_step
                                || !row_has(&has_values)
                                    && own.area.left > earlier.area.left + 2.0
                                    && before.len() > 25))
            });
            match () {
                () if is_ruled_above(index) => false,
                // Text that is centred in its row lies between the lines of its neighbours.
                () if step(index) < 0.8 * size => !clashes,
                () if is_all_ruled => !clashes,
                () if step(index) > 1.7 * size || clashes => false,
                () if label(index).is_none() => {
                    figures(&lines[index]) == 0 && (!is_of_figures || row_has(&has_values))
                        || !row_has(&has_values)
                }
                () => {
                    continues
                        && !(is_of_figures
                            && has_values(index)
                            && row_has(&|it| figures(&lines[it]) > 0))
                }
            }
        };
        match rows.last_mut().filter(goes_on) {
            Some(row) => row.end += 1,
            None => rows.push(index..index + 1),
        }
    }
    rows
}
