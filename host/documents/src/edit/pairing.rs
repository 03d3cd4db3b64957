//! Telling which old line or paragraph a new one is.

use std::collections::HashSet;

use holdall_text::{Run, changed_runs};

/// With more pairs than this to compare, they are paired in order.
const MAX_COMPARISONS: usize = 40_000;

/// The runs of lines that differ. If there are as many as before and few differ, each stays itself, even beside its like.
pub(super) fn changed_lines(old: &[&str], new: &[&str]) -> Vec<Run> {
    let runs = changed_runs(old.iter().copied(), new.iter().copied());
    let differing: Vec<_> =
        (0..old.len()).filter(|it| old.len() == new.len() && old[*it] != new[*it]).collect();
    if old.len() != new.len() || differing.len() > runs.iter().map(|it| it.0.len()).sum() {
        return runs;
    }
    let range = |lines: &[usize]| lines[0]..lines[0] + lines.len();
    differing.chunk_by(|a, b| a + 1 == *b).map(|it| (range(it), range(it))).collect()
}

/// For each new item, the index of the old one that it is the same as.
pub(super) fn origins(runs: &[Run], count: usize) -> Vec<Option<usize>> {
    let (mut origins, mut old) = (Vec::with_capacity(count), 0);
    for (removed, added) in runs {
        origins.extend((old..removed.start).map(Some));
        origins.resize(added.end, None);
        old = removed.end;
    }
    origins.extend((old..).map(Some).take(count - origins.len()));
    origins
}

/// The indices of old and new texts, in order, paired so that the pairs share the most words.
pub(super) fn pair(old: &[&str], new: &[&str]) -> Vec<(Option<usize>, Option<usize>)> {
    if old.len() * new.len() > MAX_COMPARISONS {
        let within = |index: usize, all: &[&str]| (index < all.len()).then_some(index);
        return (0..old.len().max(new.len()))
            .map(|it| (within(it, old), within(it, new)))
            .collect();
    }
    fn words<'t>(text: &&'t str) -> HashSet<&'t str> {
        text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect()
    }
    let (old, new): (Vec<_>, Vec<_>) =
        (old.iter().map(words).collect(), new.iter().map(words).collect());
    // Any pair is better than none.
    let likeness = |a: usize, b: usize| {
        0.1 + old[a].intersection(&new[b]).count() as f32
            / old[a].len().max(new[b].len()).max(1) as f32
    };
    // The best that the texts from each two indices on can give.
    let mut best = vec![vec![0.0_f32; new.len() + 1]; old.len() + 1];
    for (a, b) in (0..old.len()).rev().flat_map(|a| (0..new.len()).rev().map(move |b| (a, b))) {
        best[a][b] = (likeness(a, b) + best[a + 1][b + 1]).max(best[a + 1][b]).max(best[a][b + 1]);
    }
    let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
    while a < old.len() || b < new.len() {
        let is_pair =
            a < old.len() && b < new.len() && likeness(a, b) + best[a + 1][b + 1] >= best[a][b];
        let takes_old =
            is_pair || b == new.len() || a < old.len() && best[a + 1][b] >= best[a][b + 1];
        let takes_new = is_pair || !takes_old;
        pairs.push((takes_old.then_some(a), takes_new.then_some(b)));
        (a, b) = (a + usize::from(takes_old), b + usize::from(takes_new));
    }
    pairs
}
