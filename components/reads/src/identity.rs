//! Which block of a new version is which of the old one.
//!
//! Equal text is the same block. Of the rest, the most similar pairs of one kind are, if they are at
//! least half similar. Each block is compared with only a few others: those that share its rarest
//! words, and the one that stood in its place.

use std::collections::{HashMap, VecDeque};

use crate::blocks::is_unspaced;

const ENOUGH: f64 = 0.5;
/// How many of a block's words are looked up, and how many blocks with each are considered.
const RAREST_WORDS: usize = 8;
const BLOCKS_A_WORD: usize = 16;
const MAX_COMPARED: usize = 6;
/// Texts this short have too few words, and are compared letter by letter as well.
const SHORT_BYTES: usize = 80;

#[derive(Clone, Copy)]
pub(crate) struct Sketch<'a> {
    pub(crate) kind: &'a str,
    pub(crate) version: &'a str,
    pub(crate) text: &'a str,
}

/// For each new block, the index of the old one that it is. None is given twice.
pub(crate) fn pair(old: &[Sketch<'_>], new: &[Sketch<'_>]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { of_new: vec![None; new.len()], is_taken: vec![false; old.len()] };
    // Of several equal blocks, those that stay in order are taken first.
    let runs = holdall_text::changed_runs(
        old.iter().map(|it| it.version),
        new.iter().map(|it| it.version),
    );
    let mut next = (0, 0);
    for (from, to) in runs.into_iter().chain([(old.len()..old.len(), new.len()..new.len())]) {
        (next.0..from.start).zip(next.1..to.start).for_each(|(old, new)| pairs.join(old, new));
        next = (from.end, to.end);
    }
    let mut moved = HashMap::<_, VecDeque<_>>::new();
    pairs.old_left().for_each(|it| moved.entry(old[it].version).or_default().push_back(it));
    for index in pairs.new_left().collect::<Vec<_>>() {
        if let Some(same) = moved.get_mut(new[index].version).and_then(VecDeque::pop_front) {
            pairs.join(same, index);
        }
    }
    for (_, old, new) in similar(old, new, &pairs) {
        if !pairs.is_taken[old] && pairs.of_new[new].is_none() {
            pairs.join(old, new);
        }
    }
    pairs.of_new
}

struct Pairs {
    of_new: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    fn join(&mut self, old: usize, new: usize) {
        (self.of_new[new], self.is_taken[old]) = (Some(old), true);
    }

    fn old_left(&self) -> impl Iterator<Item = usize> {
        (0..self.is_taken.len()).filter(|it| !self.is_taken[*it])
    }

    fn new_left(&self) -> impl Iterator<Item = usize> {
        (0..self.of_new.len()).filter(|it| self.of_new[*it].is_none())
    }
}

/// Pairs of leftovers that are similar enough, the best first.
fn similar(old: &[Sketch<'_>], new: &[Sketch<'_>], pairs: &Pairs) -> Vec<(f64, usize, usize)> {
    let bags: HashMap<_, _> = pairs.old_left().map(|it| (it, words(old[it].text))).collect();
    let mut holders = HashMap::<_, Vec<usize>>::new();
    for index in pairs.old_left() {
        for same in bags[&index].chunk_by(|a, b| a == b) {
            holders.entry((old[index].kind, same[0])).or_default().push(index);
        }
    }
    let (mut found, mut place) = (Vec::new(), 0);
    for (index, block) in new.iter().enumerate() {
        let in_its_place = place;
        place = pairs.of_new[index].unwrap_or(place) + 1;
        if pairs.of_new[index].is_some() {
            continue;
        }
        let bag = words(block.text);
        let distinct = bag.chunk_by(|a, b| a == b).map(|same| same[0]);
        let mut lists: Vec<_> =
            distinct.filter_map(|word| holders.get(&(block.kind, word))).collect();
        lists.sort_by_key(|list| list.len());
        let mut votes = HashMap::<usize, f64>::new();
        for list in lists.into_iter().take(RAREST_WORDS) {
            let near =
                list.partition_point(|it| *it < in_its_place).saturating_sub(BLOCKS_A_WORD / 2);
            for &other in list[near..].iter().take(BLOCKS_A_WORD) {
                *votes.entry(other).or_default() += 1.0 / list.len() as f64;
            }
        }
        let mut votes: Vec<_> = votes.into_iter().collect();
        votes.sort_by(|a, b| {
            b.1.total_cmp(&a.1)
                .then(a.0.abs_diff(in_its_place).cmp(&b.0.abs_diff(in_its_place)))
                .then(a.0.cmp(&b.0))
        });
        let others = votes.into_iter().take(MAX_COMPARED).map(|it| it.0);
        for other in [in_its_place].into_iter().chain(others) {
            let Some(theirs) = bags.get(&other).filter(|_| old[other].kind == block.kind) else {
                continue;
            };
            let mut score = overlap(&bag, theirs);
            if block.text.len().max(old[other].text.len()) <= SHORT_BYTES {
                score = score.max(strsim::normalized_levenshtein(block.text, old[other].text));
            }
            found.extend((score >= ENOUGH).then_some((score, other, index)));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found
}

/// Sorted, and with repeats.
fn words(text: &str) -> Vec<&str> {
    let words =
        text.split(|it: char| !it.is_alphanumeric()).flat_map(|it| it.split_inclusive(is_unspaced));
    let mut words: Vec<_> = words.collect();
    words.sort_unstable();
    words
}

/// The share of all their letters that are in words which both have.
fn overlap(ours: &[&str], theirs: &[&str]) -> f64 {
    let (mut rest, mut shared) = (theirs.iter().peekable(), 0);
    for word in ours {
        while rest.next_if(|it| *it < word).is_some() {}
        shared += rest.next_if_eq(&word).map_or(0, |it| it.len());
    }
    let all: usize = ours.iter().chain(theirs).map(|it| it.len()).sum();
    2.0 * shared as f64 / all.max(1) as f64
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn paired(old: &[String], new: &[String]) -> Vec<Option<usize>> {
        fn sketches(texts: &[String]) -> Vec<Sketch<'_>> {
            let kind = |text: &str| if text.starts_with('#') { "heading" } else { "paragraph" };
            texts.iter().map(|text| Sketch { kind: kind(text), version: text, text }).collect()
        }
        pair(&sketches(old), &sketches(new))
    }

    fn prose(chance: &mut Rng) -> String {
        let word = |_| {
            if chance.bool() {
                format!("the{}", chance.u8(..5))
            } else {
                format!("word{}", chance.u16(..))
            }
        };
        (0..24).map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_block_keeps_its_identity_through_edits_and_moves() {
        for seed in 0..200 {
            let chance = &mut Rng::with_seed(seed);
            let old: Vec<_> = (0..chance.usize(..40)).map(|_| prose(chance)).collect();
            let mut new = Vec::new();
            for (index, text) in old.iter().enumerate() {
                let mut words: Vec<_> = text.split(' ').collect();
                match chance.u8(..5) {
                    0 => continue,
                    1 => new.push((None, prose(chance))),
                    2 => (0..5).for_each(|_| words[chance.usize(..24)] = "edited"),
                    _ => {}
                }
                new.push((Some(index), words.join(" ")));
            }
            if chance.bool() {
                chance.shuffle(&mut new);
            }
            let (expected, texts): (Vec<_>, Vec<_>) = new.into_iter().unzip();
            assert_eq!(paired(&old, &texts), expected, "seed {seed}");
        }
    }

    #[test]
    fn no_old_block_is_given_twice_and_equal_text_always_pairs() {
        for seed in 0..500 {
            let chance = &mut Rng::with_seed(seed);
            let pool = ["a b c", "a b d", "# a b c", "---", "a b c d"];
            let mut some = || {
                (0..chance.usize(..12))
                    .map(|_| pool[chance.usize(..5)].to_owned())
                    .collect::<Vec<_>>()
            };
            let (old, new) = (some(), some());
            let pairs: Vec<_> = paired(&old, &new)
                .into_iter()
                .zip(&new)
                .filter_map(|it| Some((it.0?, it.1)))
                .collect();
            let distinct: std::collections::HashSet<_> = pairs.iter().map(|it| it.0).collect();
            assert_eq!(distinct.len(), pairs.len(), "seed {seed}");
            assert!(
                pairs
                    .iter()
                    .all(|(index, text)| old[*index].starts_with('#') == text.starts_with('#'))
            );
            for text in pool {
                let count = |all: &[String]| all.iter().filter(|it| *it == text).count();
                let kept = pairs.iter().filter(|it| old[it.0] == text && it.1 == text).count();
                assert_eq!(kept, count(&old).min(count(&new)), "seed {seed}");
            }
        }
    }

    #[test]
    fn the_closer_of_two_wins_and_less_than_half_is_another_block() {
        let texts = |all: &[&str]| all.iter().map(|&it| it.to_owned()).collect::<Vec<_>>();
        let old = texts(&["# Install", "one two three four five six"]);
        let new = texts(&[
            "# Installation",
            "one two three four nine ten",
            "one two three four five ten",
        ]);
        assert_eq!(paired(&old, &new), [Some(0), None, Some(1)]);
        assert_eq!(
            paired(&old, &texts(&["# Licence", "one day, quite another thing"])),
            [None, None]
        );
    }
}
