//! Tables whose columns have only white between them.

use std::ops::Range;

use super::bands::Bands;
use super::grid::{self, Filled};
use super::rows::{self, Placed, area_of, figures};
use crate::model::Table;
use crate::pdf::geometry::{Area, Rule, Rules};
use crate::pdf::lines::{Line, is_figure, is_list_number};
use crate::pdf::paragraphs::Conventions;

/// A table goes on past no more lines than this that have one phrase.
const MAX_LONE_LINES: usize = 5;
const MAX_HEADER_LINES: usize = 10;

/// Each table in a column, with its lines.
pub(in crate::pdf) fn find(
    lines: &[Line<'_>],
    rules: &Rules,
    curves: &[(f32, f32)],
    conventions: &Conventions,
) -> Vec<(Range<usize>, Table)> {
    let rows: Vec<_> = lines.iter().map(Line::phrases).collect();
    let (mut tables, mut next, mut free) = (Vec::new(), 0, 0);
    while let Some(start) = (next..lines.len()).find(|it| is_divided(&rows[*it])) {
        let mut range = start..end_of_run(lines, &rows, start);
        next = range.end;
        let bands = Bands::of(&rows[range.clone()]);
        let area = Area::around(lines[range.clone()].iter().map(|it| it.area));
        if !is_table(&rows[range.clone()], &bands)
            || curves.iter().filter(|it| area.holds(**it)).count() > 10
        {
            continue;
        }
        let is_close = |upper: usize, most: f32| {
            lines[upper + 1].area.top - lines[upper].area.bottom < most * lines[upper].size
        };
        let is_ruled = |upper: usize| {
            rules_between(rules, lines[upper].area, lines[upper + 1].area)
                .any(|it| it.to - it.from > 0.8 * area.width())
        };
        // A heading over some of the columns is a line with one phrase, and so is the end of a label.
        let is_heading = |index: usize| {
            rows[index].len() == 1
                && (lines[index].area.left > bands.0[0].1 && !lines[index].is_prose()
                    || lines[index].area.left > bands.0[0].1 && index > 0 && is_ruled(index - 1))
        };
        while range.start > free
            && is_heading(range.start - 1)
            && is_close(range.start - 1, 1.5)
            && !is_ruled(range.start - 1)
        {
            range.start -= 1;
        }
        let is_rest = |index: usize| {
            bands.touched(&lines[index]).len() == 1
                && lines[index].plain().starts_with(|it: char| it.is_lowercase() || it == '(')
        };
        while range.end < lines.len()
            && is_rest(range.end)
            && is_close(range.end - 1, 0.5)
            && !is_ruled(range.end - 1)
        {
            range.end += 1;
        }
        let placed: Vec<_> = rows[range.clone()].iter().map(|it| place(it, &bands)).collect();
        (next, free) = (range.end, range.end);
        tables.push((range, grid::table(cells(placed, &bands, rules), conventions)));
    }
    tables
}

/// A number or a dash with text after it is an item of a list.
fn is_divided(row: &[Line<'_>]) -> bool {
    let is_marker = |it: &Line<'_>| {
        it.words.len() == 1
            && (is_list_number(&it.words[0].text)
                || !it.words[0].text.contains(char::is_alphanumeric)
                || it.words[0].text == "o")
    };
    row.len() > 2 || row.len() == 2 && (!is_marker(&row[0]) || is_figure(&row[1].plain()))
}

fn end_of_run(lines: &[Line<'_>], rows: &[Vec<Line<'_>>], start: usize) -> usize {
    let (mut last, mut area) = (start, lines[start].area);
    for (index, line) in lines.iter().enumerate().skip(start + 1) {
        let is_far = line.area.top - lines[index - 1].area.bottom > 2.6 * line.size;
        let second_column = rows[last].get(1).map_or(area.right, |it| it.area.left);
        let is_text = |it: &Line<'_>| {
            it.is_prose()
                && it.area.width() > 0.6 * area.width().max(line.area.width())
                && it.area.left < second_column
                && it.area.right > second_column + 2.0 * it.size
        };
        if is_far
            || index > last + MAX_LONE_LINES
            || rows[index].iter().any(is_text)
                && (!is_divided(&rows[index]) || figures_in(&rows[index]) == 0)
        {
            break;
        } else if is_divided(&rows[index]) {
            (last, area) = (index, area.with(line.area));
        }
    }
    last + 1
}

fn figures_in(row: &[Line<'_>]) -> usize {
    row.iter().skip(1).filter(|it| is_figure(&it.plain())).count()
}

fn is_table(rows: &[Vec<Line<'_>>], bands: &Bands) -> bool {
    let divided: Vec<_> = rows.iter().filter(|it| is_divided(it)).collect();
    let fitting = divided
        .iter()
        .filter(|row| {
            row.iter().all(|it| bands.touched(it).len() == 1)
                && row.windows(2).all(|it| bands.touched(&it[0]) != bands.touched(&it[1]))
        })
        .count();
    let (phrases, with_figures) = (
        divided.iter().map(|it| it.len()).sum::<usize>(),
        divided.iter().filter(|it| figures_in(it) > 0).count(),
    );
    // Notes and numbered paragraphs have a short mark, and then running text.
    let is_list = bands.0.len() == 2
        && divided.iter().all(|it| it[0].plain().chars().count() < 5)
        && 2 * divided.iter().filter(|it| it[1].is_prose()).count() >= divided.len();
    // The lines of an equation are in pieces too, and many of those are signs.
    let is_signs = |it: &&Line<'_>| {
        !it.plain()
            .contains(|it: char| it.is_alphanumeric() || "-–—.*$€£%†‡#✓✔✗•●○■□☐☑".contains(it))
            || it.plain().contains(" = ")
    };
    let is_equation =
        5 * divided.iter().flat_map(|it| it.iter()).filter(is_signs).count() > phrases;
    let across = rows
        .iter()
        .filter(|it| {
            it.len() == 1
                && it[0].is_prose()
                && bands.touched(&it[0]).len() > 1
                && bands.touched(&it[0]).start == 0
        })
        .count();
    let least = if bands.0.len() > 2 && with_figures > 0 && divided.iter().all(|it| it.len() > 2) {
        2
    } else {
        3
    };
    bands.0.len() >= 2
        && fitting >= least
        && 5 * fitting >= 2 * divided.len()
        && 5 * phrases >= 2 * divided.len() * bands.0.len()
        && !is_list
        && !is_equation
        && 2 * across < fitting
}

/// A phrase that reaches over columns is split if it has a space in each gap, and that space is wide or lies between numbers.
fn place<'w>(row: &[Line<'w>], bands: &Bands) -> Placed<'w> {
    let mut placed = Placed::new();
    for phrase in row {
        let alone = |word| bands.place(&Line::of(vec![word]));
        let pieces = phrase.words.chunk_by(|a, b| {
            let is_wide = b.area.left - a.area.right > 0.45 * a.size
                || is_figure(&b.text)
                    && b.area.left - a.area.right > 0.2 * a.size
                    && figures_in(row) > 1;
            !is_wide || alone(a).end > alone(b).start
        });
        for piece in pieces.map(|it| Line::of(it.into())) {
            let columns = bands.place(&piece);
            match placed.last_mut().filter(|it| it.0.end > columns.start) {
                Some(last) if last.0.len() > 1 && last.0.start < columns.start => {
                    last.0.end = columns.start
                }
                Some(last) if columns.len() == 1 || last.0.end >= columns.end => {
                    last.1 = Line::of([&last.1.words[..], &piece.words].concat());
                    continue;
                }
                _ => {}
            }
            placed.push((
                placed.last().map_or(0, |it| it.0.end).max(columns.start)..columns.end,
                piece,
            ));
        }
    }
    placed
}

fn rules_between(rules: &Rules, upper: Area, lower: Area) -> impl Iterator<Item = &Rule> {
    Rules::between(
        &rules.across,
        upper.bottom - 0.1 * upper.height(),
        lower.top + 0.2 * lower.height(),
    )
    .iter()
}

fn cells<'w>(mut lines: Vec<Placed<'w>>, bands: &Bands, rules: &Rules) -> Vec<Filled<'w>> {
    let (areas, width): (Vec<_>, _) =
        (lines.iter().map(area_of).collect(), bands.0[bands.0.len() - 1].1 - bands.0[0].0);
    let is_ruled_above = |index: usize| {
        rules_between(rules, areas[index - 1], areas[index]).map(|it| it.to - it.from).sum::<f32>()
            > 0.9 * width
    };
    // The header ends at a rule, or else before the first line that has a label and numbers.
    let is_data = |line: &Placed<'_>| {
        line[0].0.start == 0 && 2 * figures(line) >= line.len().max(2) - 1 && figures(line) > 0
    };
    let first_data = lines
        .iter()
        .skip(1)
        .position(is_data)
        .map(|it| it + 1)
        .filter(|it| *it <= MAX_HEADER_LINES);
    let by_rule = (1..=first_data.unwrap_or(MAX_HEADER_LINES).min(lines.len() - 1))
        .rfind(|it| is_ruled_above(*it) && (first_data.is_some() || !(1..*it).any(is_ruled_above)));
    let by_data = first_data.map(|end| {
        (1..end).rfind(|it| lines[*it].iter().any(|it| it.0.start > 0)).map_or(1, |it| it + 1)
    });
    let body = lines.split_off(by_rule.or(by_data).unwrap_or(0));

    let (mut cells, header_lines) = (header(lines, &areas, bands, rules), areas.len() - body.len());
    for (row, range) in rows::group(&body, bands.0[0], |it| is_ruled_above(it + header_lines))
        .into_iter()
        .enumerate()
    {
        let rows = MAX_HEADER_LINES + row..MAX_HEADER_LINES + row + 1;
        cells.extend(body[range].iter().flatten().map(|(columns, phrase)| Filled {
            rows: rows.clone(),
            columns: columns.clone(),
            words: phrase.words.clone(),
        }));
    }
    cells
}

/// The lines over the same columns are one cell. A cell is in the row below that of the one which spans it.
fn header<'w>(
    lines: Vec<Placed<'w>>,
    areas: &[Area],
    bands: &Bands,
    rules: &Rules,
) -> Vec<Filled<'w>> {
    let (mut cells, count) = (Vec::<Filled<'_>>::new(), lines.len());
    for (index, line) in lines.into_iter().enumerate() {
        for (mut columns, phrase) in line {
            // A short rule below a heading shows which columns it is over.
            let below = areas
                .get(index + 1)
                .filter(|_| index + 1 < count)
                .into_iter()
                .flat_map(|next| rules_between(rules, phrase.area, *next));
            let under = |rule: &Rule| {
                bands.0.partition_point(|it| it.0.midpoint(it.1) < rule.from)
                    ..bands.0.partition_point(|it| it.0.midpoint(it.1) <= rule.to)
            };
            let is_centred = |rule: &&Rule| {
                (rule.from.midpoint(rule.to) - phrase.area.middle().0).abs()
                    < 0.2 * (rule.to - rule.from)
            };
            columns = below
                .filter(is_centred)
                .map(under)
                .find(|it| it.len() > columns.len() && it.start > 0)
                .unwrap_or(columns);
            let over = cells
                .iter()
                .rposition(|it| it.columns.start < columns.end && columns.start < it.columns.end);
            let is_parted = |cell: &Filled<'_>| {
                cell.words.last().is_some_and(|last| {
                    rules_between(rules, last.area, phrase.area)
                        .any(|it| it.covers(phrase.area.middle().0))
                })
            };
            match over.map(|it| &mut cells[it]) {
                Some(cell) if cell.columns.len() <= columns.len() && !is_parted(cell) => {
                    cell.columns =
                        cell.columns.start.min(columns.start)..cell.columns.end.max(columns.end);
                    cell.words.extend(phrase.words);
                }
                over => {
                    let row = over.map_or(0, |it| (it.rows.start + 1).min(MAX_HEADER_LINES - 1));
                    cells.push(Filled {
                        rows: row..MAX_HEADER_LINES,
                        columns,
                        words: phrase.words,
                    });
                }
            }
        }
    }
    for index in 0..cells.len() {
        let own = &cells[index];
        let below = cells.iter().filter(|it| {
            it.rows.start > own.rows.start
                && it.columns.start < own.columns.end
                && own.columns.start < it.columns.end
        });
        cells[index].rows.end = below.map(|it| it.rows.start).min().unwrap_or(MAX_HEADER_LINES);
    }
    cells
}
