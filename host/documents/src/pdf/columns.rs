//! Cutting a page into the parts that are read one after another.

use super::geometry::{Area, median};
use super::lines::{Line, lines};
use crate::model::Table;

/// A page is cut inside a cut no deeper than this.
const MAX_DEPTH: usize = 12;
/// How many places are tried for a gutter.
const MAX_TRIED: usize = 24;

pub(super) enum Piece<'w> {
    Phrase(Line<'w>),
    Table(Area, Table),
}

/// A strip of white between two columns.
struct Gutter {
    x: f32,
    top: f32,
    bottom: f32,
}

impl Piece<'_> {
    pub(super) fn area(&self) -> Area {
        match self {
            Self::Phrase(line) => line.area,
            Self::Table(area, _) => *area,
        }
    }
}

/// Each part is one column, with its pieces from the top down.
pub(super) fn in_reading_order<'w>(
    mut pieces: Vec<Piece<'w>>,
    is_right_to_left: bool,
) -> Vec<Vec<Piece<'w>>> {
    pieces.sort_by(|a, b| a.area().top.total_cmp(&b.area().top));
    let (mut parts, mut waiting) = (Vec::new(), vec![(pieces, 0)]);
    while let Some((pieces, depth)) = waiting.pop() {
        let Some(gutter) = (depth < MAX_DEPTH).then(|| best_gutter(&pieces)).flatten() else {
            parts.push(pieces);
            continue;
        };
        let mut quarters: [Vec<_>; 4] = Default::default();
        for piece in pieces {
            let (x, y) = piece.area().middle();
            quarters[if y < gutter.top {
                0
            } else if y > gutter.bottom {
                3
            } else {
                1 + usize::from((x < gutter.x) == is_right_to_left)
            }]
            .push(piece);
        }
        waiting.extend(
            quarters.into_iter().rev().filter(|it| !it.is_empty()).map(|it| (it, depth + 1)),
        );
    }
    parts
}

fn best_gutter(pieces: &[Piece<'_>]) -> Option<Gutter> {
    let prose: Vec<_> = pieces
        .iter()
        .filter_map(|it| if let Piece::Phrase(line) = it { Some(line) } else { None })
        .filter(|it| it.is_prose())
        .collect();
    let size = median(prose.iter().map(|it| it.size));
    // A gutter lies beside the starts or the ends of several lines.
    let mut edges: Vec<_> = prose
        .iter()
        .flat_map(|it| [it.area.left - 0.4 * size, it.area.right + 0.4 * size])
        .collect();
    edges.sort_by(f32::total_cmp);
    let whole = Area::around(pieces.iter().map(Piece::area));
    let mut places: Vec<_> = edges
        .chunk_by(|a, b| b - a < 1.0)
        .filter(|it| it.len() >= 2)
        .map(|it| (it.len(), it[it.len() / 2]))
        .filter(|it| (whole.left..whole.right).contains(&it.1))
        .collect();
    places.sort_by_key(|it| std::cmp::Reverse(it.0));
    let mut best: Option<(f32, Gutter)> = None;
    for (_, x) in places.into_iter().take(MAX_TRIED) {
        let crosses =
            |it: &Piece<'_>| it.area().left < x + 0.15 * size && it.area().right > x - 0.15 * size;
        let blocked: Vec<_> = pieces.iter().filter(|it| crosses(it)).map(Piece::area).collect();
        for run in pieces.split(crosses) {
            let run: Vec<_> = run
                .iter()
                .filter(|own| {
                    !blocked.iter().any(|it| (it.top..it.bottom).contains(&own.area().middle().1))
                })
                .collect();
            let run = without_margins(&run, size);
            let area = Area::around(run.iter().map(|it| it.area()));
            let (left, right): (Vec<&Piece<'_>>, Vec<_>) =
                run.iter().partition(|it| it.area().left < x);
            if best.as_ref().is_none_or(|it| area.height() > it.0)
                && !left.is_empty()
                && !right.is_empty()
                && are_columns(&Side::of(&left), &Side::of(&right))
            {
                best = Some((area.height(), Gutter { x, top: area.top, bottom: area.bottom }));
            }
        }
    }
    best.map(|it| it.1)
}

/// Leaves out a running head or foot: a line that stands apart at either end.
fn without_margins<'r, 'p, 'w>(run: &'r [&'p Piece<'w>], size: f32) -> &'r [&'p Piece<'w>] {
    let Some((first, last)) = run.first().zip(run.last()).map(|(a, b)| (a.area(), b.area())) else {
        return run;
    };
    let head = run
        .iter()
        .take_while(|it| it.area().top < first.top + size && it.area().height() < 3.0 * size)
        .count();
    let rest = &run[if run.get(head).is_some_and(|it| it.area().top > first.bottom + 1.5 * size) {
        head
    } else {
        0
    }..];
    let body = &rest[..rest.partition_point(|it| it.area().top < last.top - size)];
    if !body.is_empty()
        && Area::around(body.iter().map(|it| it.area())).bottom + 1.5 * size < last.top
        && last.height() < 3.0 * size
    {
        body
    } else {
        rest
    }
}

/// What is on one side of a strip.
struct Side {
    baselines: Vec<f32>,
    /// How many of its lines are running text, and how many of those fill its width.
    prose: usize,
    full: usize,
    has_table: bool,
}

impl Side {
    fn of(pieces: &[&Piece<'_>]) -> Self {
        let phrases: Vec<_> = pieces
            .iter()
            .filter_map(|it| if let Piece::Phrase(line) = it { Some(line) } else { None })
            .collect();
        let prose: Vec<_> =
            phrases.iter().filter(|it| it.is_prose()).map(|it| it.area.width()).collect();
        let widest = prose.iter().copied().fold(0.0, f32::max);
        Self {
            baselines: lines(phrases.iter().flat_map(|it| it.words.iter().copied()))
                .iter()
                .map(|it| it.words[0].baseline)
                .collect(),
            prose: prose.len(),
            full: prose.iter().filter(|it| **it > 0.8 * widest).count(),
            has_table: phrases.len() < pieces.len(),
        }
    }

    fn is_text(&self, least: usize) -> bool {
        self.full >= least
            && 2 * self.full >= self.prose
            && 5 * self.prose >= 2 * self.baselines.len()
    }
}

/// The other thing that they could be is a table, whose sides share their lines.
fn are_columns(left: &Side, right: &Side) -> bool {
    let is_shared = |it: &&f32| {
        left.baselines
            .get(left.baselines.partition_point(|own| *own < **it - 1.0))
            .is_some_and(|own| *own < **it + 1.0)
    };
    let shared = right.baselines.iter().filter(is_shared).count();
    let are_unrelated = 5 * shared < 3 * left.baselines.len().min(right.baselines.len())
        || left.has_table
        || right.has_table;
    let is_flowing = |side: &Side| side.full >= 8 && 10 * side.full >= 7 * side.baselines.len();
    left.is_text(3) && right.is_text(2)
        || left.full >= 8 && right.full >= 8
        || (left.is_text(3) || right.is_text(3)) && are_unrelated
        || is_flowing(left) && 2 * shared < left.baselines.len()
}
