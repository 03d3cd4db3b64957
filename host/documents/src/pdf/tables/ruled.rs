//! Tables whose cells have lines between them, or shades.

use super::bands::Bands;
use super::grid::{self, Filled};
use super::rows::{self, Placed, area_of, figures};
use crate::model::Table;
use crate::pdf::geometry::{Area, Rule, Rules, TOUCH};
use crate::pdf::lines::{Line, is_figure, lines};
use crate::pdf::paragraphs::Conventions;
use crate::pdf::words::Word;

/// More rules or cells than these are a drawing.
const MAX_RULES: usize = 3000;
const MAX_CELLS: usize = 40_000;

/// Takes the words that are in tables out of `words`. Places are those on the page once it is turned by `degrees`.
pub(in crate::pdf) fn take(
    words: &mut Vec<&Word>,
    degrees: i16,
    rules: &Rules,
    shades: &[Area],
    curves: &[(f32, f32)],
    conventions: &Conventions,
) -> Vec<(Area, Table)> {
    let mut tables = Vec::new();
    let middle = |word: &Word| {
        if word.degrees == degrees { word.area } else { word.area_on_page().turned(degrees) }
            .middle()
    };
    for frame in frames(rules).into_iter().chain(frames(&with_edges_of(shades, rules))) {
        let area = frame.area();
        let inside: Vec<_> = words.iter().copied().filter(|it| area.holds(middle(it))).collect();
        if inside.len() < 3
            || curves.iter().filter(|it| area.holds(**it)).count() > 8 + inside.len() / 4
        {
            continue;
        }
        if let Some(cells) = frame.cells(&inside, degrees, &middle) {
            words.retain(|it| !area.holds(middle(it)));
            tables.push((area, grid::table(cells, conventions)));
        }
    }
    tables
}

/// The rules, and the edges of the shades that are not inside another.
fn with_edges_of(shades: &[Area], rules: &Rules) -> Rules {
    if shades.len() < 4 || shades.len() > MAX_RULES {
        return Rules::default();
    }
    let is_inside = |own: &Area, other: &Area| {
        own != other
            && other.height() < 8.0 * own.height().max(12.0)
            && other.holds((own.left + 0.5, own.top + 0.5))
            && other.holds((own.right - 0.5, own.bottom - 0.5))
    };
    let outer = shades.iter().filter(|own| !shades.iter().any(|it| is_inside(own, it)));
    let edges = outer.flat_map(|it| {
        [
            Area { bottom: it.top, ..*it },
            Area { top: it.bottom, ..*it },
            Area { right: it.left, ..*it },
            Area { left: it.right, ..*it },
        ]
    });
    let across = rules.across.iter().map(|it| Area {
        left: it.from,
        right: it.to,
        top: it.at,
        bottom: it.at,
    });
    Rules::of(edges.chain(across).chain(rules.down.iter().map(|it| Area {
        left: it.at,
        right: it.at,
        top: it.from,
        bottom: it.to,
    })))
}

/// Rules that touch, and the edges of the columns and rows that they make.
struct Frame {
    rules: Rules,
    xs: Vec<f32>,
    ys: Vec<f32>,
}

/// The smallest first, so that a table in a box is found before the box.
fn frames(rules: &Rules) -> Vec<Frame> {
    let Rules { across, down } = rules;
    if across.len() + down.len() > MAX_RULES {
        return Vec::new();
    }
    let (mut frames, mut is_taken) =
        (Vec::new(), [vec![false; across.len()], vec![false; down.len()]]);
    for first in 0..down.len() {
        let (mut own, mut waiting) = (Rules::default(), vec![(1, first)]);
        while let Some((side, index)) = waiting.pop() {
            if !std::mem::replace(&mut is_taken[side][index], true) {
                let (rule, others) = ([across, down][side][index], [down, across][side]);
                [&mut own.across, &mut own.down][side].push(rule);
                let start = others.partition_point(|it| it.at < rule.from - TOUCH);
                let crossed = Rules::between(others, rule.from - TOUCH, rule.to + TOUCH)
                    .iter()
                    .zip(start..)
                    .filter(|it| it.0.covers(rule.at) && !is_taken[1 - side][it.1]);
                waiting.extend(crossed.map(|it| (1 - side, it.1)));
            }
        }
        [&mut own.across, &mut own.down]
            .into_iter()
            .for_each(|it| it.sort_by(|a, b| a.at.total_cmp(&b.at)));
        let (xs, ys) = (edges(&own.down, &own.across), edges(&own.across, &own.down));
        frames.extend(
            (xs.len() > 2 && ys.len() > 2 && xs.len() * ys.len() < MAX_CELLS).then_some(Frame {
                rules: own,
                xs,
                ys,
            }),
        );
    }
    frames.sort_by(|a, b| {
        (a.area().width() * a.area().height()).total_cmp(&(b.area().width() * b.area().height()))
    });
    frames
}

/// Where `rules` lie, and where `others` end: a table may have no outer border.
fn edges(rules: &[Rule], others: &[Rule]) -> Vec<f32> {
    let ends = [
        others.iter().map(|it| it.from).reduce(f32::min),
        others.iter().map(|it| it.to).reduce(f32::max),
    ];
    let mut edges: Vec<_> =
        rules.iter().map(|it| it.at).chain(ends.into_iter().flatten()).collect();
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|next, kept| *next - *kept < 2.0 * TOUCH);
    edges
}

fn slot(edges: &[f32], place: f32) -> usize {
    edges.partition_point(|it| *it <= place).clamp(1, edges.len() - 1) - 1
}

fn is_ruled(rules: &[Rule], at: f32, along: f32) -> bool {
    Rules::between(rules, at - 0.1, at + 2.0 * TOUCH)
        .iter()
        .any(|it| (it.from..=it.to).contains(&along))
}

impl Frame {
    fn area(&self) -> Area {
        Area {
            left: self.xs[0],
            top: self.ys[0],
            right: self.xs[self.xs.len() - 1],
            bottom: self.ys[self.ys.len() - 1],
        }
    }

    /// None if the words do not fill it as a table's do.
    fn cells<'w>(
        mut self,
        words: &[&'w Word],
        degrees: i16,
        middle: &dyn Fn(&Word) -> (f32, f32),
    ) -> Option<Vec<Filled<'w>>> {
        let mut phrases = self.phrases(words.iter().copied().filter(|it| it.degrees == degrees));
        let added_xs = self.unruled_columns(&phrases);
        self.xs.extend(&added_xs);
        self.xs.sort_by(f32::total_cmp);
        phrases.iter_mut().flatten().for_each(|it| {
            it.0 = slot(&self.xs, it.1.area.left + 1.0)
                ..slot(&self.xs, it.1.area.right - 1.0).max(slot(&self.xs, it.1.area.left + 1.0))
                    + 1
        });
        let added_ys = self.unruled_rows(&phrases);
        self.ys.extend(&added_ys);
        self.ys.sort_by(f32::total_cmp);

        let Self { rules, xs, ys } = &self;
        let (width, height) = (xs.len() - 1, ys.len() - 1);
        let (mut filled, mut crossed) =
            (vec![vec![Vec::new(); width]; height], vec![vec![false; width]; height]);
        for word in words {
            filled[slot(ys, middle(word).1)][slot(xs, middle(word).0)].push(*word);
        }
        for (columns, phrase) in phrases.iter().flatten() {
            crossed[slot(ys, phrase.area.middle().1)][columns.start + 1..columns.end].fill(true);
        }
        let is_ruled_left = |row: usize, column: usize| {
            is_ruled(&rules.down, xs[column], ys[row].midpoint(ys[row + 1]))
        };
        let is_ruled_above = |row: usize, column: usize| {
            added_ys.contains(&ys[row])
                || is_ruled(&rules.across, ys[row], xs[column].midpoint(xs[column + 1]))
        };
        let (mut cells, mut is_taken) = (Vec::new(), vec![vec![false; width]; height]);
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |it| (row, it))) {
            if is_taken[row][column] {
                continue;
            }
            // Where no rule divides them, phrases that keep to their own columns or rows are still cells of their own.
            let open = |from: usize| {
                from..(from + 1..width)
                    .find(|it| is_ruled_left(row, *it) || is_taken[row][*it])
                    .unwrap_or(width)
            };
            let stretch = (0..=column).rfind(|it| *it == 0 || is_ruled_left(row, *it)).unwrap_or(0)
                ..open(column).end;
            let groups = stretch
                .clone()
                .filter(|it| !filled[row][*it].is_empty() && !crossed[row][*it])
                .count();
            let is_label = stretch.len() > 1
                && !filled[row][stretch.start].is_empty()
                && !crossed[row][stretch.start + 1]
                && stretch.start == 0;
            let end = if groups > 1 || is_label {
                (column + 1..stretch.end).find(|it| !crossed[row][*it]).unwrap_or(stretch.end)
            } else {
                stretch.end
            };
            let columns = column..end;
            let goes_down = |it: &usize| {
                columns.clone().all(|column| !is_ruled_above(*it, column) && !is_taken[*it][column])
            };
            let has_text =
                |row: usize| filled[row][columns.clone()].iter().any(|it| !it.is_empty());
            let mut rows = row..(row + 1..height).find(|it| !goes_down(it)).unwrap_or(height);
            let starts_anew = |row: usize| {
                filled[row][columns.clone()].iter().flatten().next().is_some_and(|it| {
                    !it.text.starts_with(|it: char| it.is_lowercase() || it == '(')
                        && it.area.top > ys[row] - 1.0
                })
            };
            if rows.len() > 1
                && (rows.clone().filter(|it| has_text(*it)).count() > 1
                    && row > 0
                    && rows.clone().filter(|it| has_text(*it)).all(starts_anew)
                    || stretch.len() == width)
            {
                rows.end = row + 1;
            }
            rows.clone().for_each(|it| is_taken[it][columns.clone()].fill(true));
            cells.push(Filled {
                words: rows.clone().flat_map(|it| filled[it][columns.clone()].concat()).collect(),
                rows,
                columns,
            });
        }

        let used: Vec<_> = cells.iter().filter(|it| !it.words.is_empty()).collect();
        let is_shared = |of: fn(&Filled<'_>) -> usize| used.iter().any(|it| of(it) != of(used[0]));
        let has_a_full_row = used.windows(2).any(|it| it[0].rows.start == it[1].rows.start);
        (used.len() >= 3
            && 4 * used.len() >= cells.len()
            && has_a_full_row
            && is_shared(|it| it.rows.start))
        .then_some(cells)
    }

    /// The phrases of each line, none of which crosses a rule.
    fn phrases<'w>(&self, words: impl Iterator<Item = &'w Word>) -> Vec<Placed<'w>> {
        let is_open = |a: &&Word, b: &&Word| {
            !Rules::between(&self.rules.down, a.area.middle().0, b.area.middle().0)
                .iter()
                .any(|it| it.covers(a.area.middle().1))
        };
        let placed = |line: Line<'w>| {
            let phrases = line.words.chunk_by(is_open).flat_map(|it| Line::of(it.into()).phrases());
            phrases
                .map(|it| {
                    (
                        slot(&self.xs, it.area.left + 1.0)..slot(&self.xs, it.area.right - 1.0) + 1,
                        it,
                    )
                })
                .collect()
        };
        lines(words).into_iter().map(placed).collect()
    }

    /// The edges between columns of numbers that share one ruled column.
    fn unruled_columns(&self, lines: &[Placed<'_>]) -> Vec<f32> {
        let mut edges = Vec::new();
        for column in 0..self.xs.len() - 1 {
            let own =
                |line: &Placed<'_>| line.iter().filter(|it| it.0 == (column..column + 1)).count();
            let rows: Vec<Vec<_>> = lines
                .iter()
                .filter(|it| own(it) > 0)
                .map(|line| {
                    line.iter()
                        .filter(|it| it.0 == (column..column + 1))
                        .map(|it| it.1.clone())
                        .collect()
                })
                .collect();
            let divided = rows
                .iter()
                .filter(|it| it.len() > 1 && it.last().is_some_and(|it| is_figure(&it.plain())))
                .count();
            if divided >= 2 && 2 * divided >= rows.len() {
                edges.extend(Bands::of(&rows).0.windows(2).map(|it| it[0].1.midpoint(it[1].0)));
            }
        }
        edges
    }

    /// The edges between rows of numbers that share one ruled row.
    fn unruled_rows(&self, lines: &[Placed<'_>]) -> Vec<f32> {
        let mut edges = Vec::new();
        for band in lines.chunk_by(|a, b| {
            slot(&self.ys, area_of(a).middle().1) == slot(&self.ys, area_of(b).middle().1)
        }) {
            let is_row = |line: &&Placed<'_>| {
                (line[0].0.start == 0
                    || line
                        .iter()
                        .filter(|it| {
                            is_figure(&it.1.plain())
                                && it.1.plain().contains(|it: char| it.is_ascii_digit())
                        })
                        .count()
                        > 2)
                    && figures(line) > 0
                    && 2 * figures(line) + 1 >= line.len()
            };
            let is_labelled = |line: &&Placed<'_>| {
                line[0].0.start == 0
                    && line.len() > 1
                    && !line[0].1.plain().starts_with(char::is_lowercase)
            };
            let is_whole_body = 3 * band.len() > 2 * lines.len()
                && 2 * band.iter().filter(is_labelled).count() > band.len().max(6);
            if band.iter().filter(is_row).count() > 1 || is_whole_body {
                let rows = rows::group(band, (self.xs[0], self.xs[1]), |_| false);
                edges.extend(rows.iter().skip(1).map(|it| {
                    area_of(&band[it.start - 1])
                        .middle()
                        .1
                        .midpoint(area_of(&band[it.start]).middle().1)
                }));
            }
        }
        edges
    }
}
