//! Finding segments by position and by name.

use std::ops::Range;

use holdall_outline::Segment;
use holdall_sdk::{Code, Failure, Result};

use crate::file::{File, numbers};

const SEPARATORS: [&str; 5] = [".", "::", " > ", "/", "#"];
const MAX_CANDIDATES: usize = 12;
const MIN_SIMILARITY: f64 = 0.6;

/// One segment, or several that stand side by side.
#[derive(Clone)]
pub(crate) struct Selection<'f> {
    /// From the outermost, each with its index among its own siblings.
    pub(crate) parents: Vec<(usize, &'f Segment)>,
    pub(crate) siblings: &'f [Segment],
    pub(crate) run: Range<usize>,
}

/// How closely a name must fit. The first that finds anything decides.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Whole,
    Ending,
    /// Also by kind, by kind and name, by one word of a name, and in any letter case.
    Loose,
}

impl<'f> Selection<'f> {
    pub(crate) fn segments(&self) -> &'f [Segment] {
        &self.siblings[self.run.clone()]
    }

    pub(crate) fn first(&self) -> &'f Segment {
        &self.siblings[self.run.start]
    }

    pub(crate) fn lines(&self) -> Range<usize> {
        self.first().lines.start..self.siblings[self.run.end - 1].lines.end
    }

    pub(crate) fn position(&self) -> String {
        let outer: String =
            self.parents.iter().map(|(index, _)| format!("{}.", index + 1)).collect();
        outer + &numbers(&self.run)
    }

    /// With the names around it. Empty if it has none of its own.
    pub(crate) fn name(&self) -> String {
        if self.run.len() > 1 || self.first().name.is_empty() {
            return String::new();
        }
        let names = self.chain().map(|segment| &*segment.name).filter(|name| !name.is_empty());
        names.collect::<Vec<_>>().join(".")
    }

    /// Such as `5.3 method Parser.parse_args`.
    pub(crate) fn label(&self) -> String {
        let kind = if self.run.len() == 1 { &self.first().kind } else { "segments" };
        format!("{} {kind} {}", self.position(), self.name()).trim_end().into()
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = Self> + use<'f> {
        let parents = [&self.parents[..], &[(self.run.start, self.first())]].concat();
        Self::each(parents, &self.first().children)
    }

    fn each(
        parents: Vec<(usize, &'f Segment)>,
        siblings: &'f [Segment],
    ) -> impl Iterator<Item = Self> {
        (0..siblings.len()).map(move |index| Self {
            parents: parents.clone(),
            siblings,
            run: index..index + 1,
        })
    }

    fn chain(&self) -> impl DoubleEndedIterator<Item = &'f Segment> {
        self.parents.iter().map(|&(_, segment)| segment).chain([self.first()])
    }

    fn answers_to(&self, address: &str, fit: Fit) -> bool {
        let own = self.first();
        let may_be_unnamed =
            |segment: &&Segment| std::ptr::eq(*segment, own) || !segment.name.is_empty();
        let chain: Vec<_> = self.chain().filter(may_be_unnamed).collect();
        let without_kind = address.strip_prefix(&*own.kind).and_then(|rest| rest.strip_prefix(' '));
        ends_with(address, &chain, fit)
            || without_kind.is_some_and(|rest| ends_with(rest, &chain, fit))
    }
}

fn ends_with(address: &str, chain: &[&Segment], fit: Fit) -> bool {
    let Some((last, outer)) = chain.split_last() else { return false };
    let name = &*last.name;
    let (head, tail) = name.split_once(' ').unwrap_or_default();
    let unqualified =
        name.rsplit(['.', ':']).next().filter(|_| matches!(&*last.kind, "method" | "function"));
    let spellings = match fit {
        Fit::Whole => [name, "", "", "", ""],
        Fit::Ending => [name, unqualified.unwrap_or_default(), "", "", ""],
        Fit::Loose => [name, head, tail, &last.detail, &last.kind],
    };
    let dotted = name.contains("::").then(|| name.replace("::", "."));
    // One declaration may have several names.
    spellings
        .into_iter()
        .chain(dotted.as_deref())
        .chain(name.split(", ").filter(|_| matches!(&*last.kind, "constant" | "variable")))
        .filter(|it| !it.is_empty())
        .any(|spelling| {
            let split = address
                .len()
                .checked_sub(spelling.len())
                .and_then(|at| address.split_at_checked(at));
            let is_same = |ending: &str| {
                ending == spelling || fit == Fit::Loose && ending.eq_ignore_ascii_case(spelling)
            };
            match split.filter(|(_, ending)| is_same(ending)) {
                Some(("", _)) => outer.is_empty() || fit != Fit::Whole,
                Some((rest, _)) => SEPARATORS
                    .iter()
                    .filter_map(|it| rest.strip_suffix(it))
                    .any(|rest| ends_with(rest, outer, fit)),
                None => false,
            }
        })
}

impl File<'_> {
    pub(crate) fn top(&self) -> impl Iterator<Item = Selection<'_>> {
        Selection::each(Vec::new(), &self.segments)
    }

    /// Every segment, each before its members.
    pub(crate) fn all(&self) -> Vec<Selection<'_>> {
        fn add<'f>(all: &mut Vec<Selection<'f>>, selection: Selection<'f>) {
            let children = selection.children();
            all.push(selection);
            children.for_each(|child| add(all, child));
        }
        let mut all = Vec::new();
        self.top().for_each(|selection| add(&mut all, selection));
        all
    }

    /// The smallest selection that has all of these lines.
    pub(crate) fn around(&self, lines: &Range<usize>) -> Option<Selection<'_>> {
        let (mut parents, mut siblings) = (Vec::new(), &self.segments[..]);
        loop {
            let start = siblings.iter().position(|it| it.lines.end > lines.start)?;
            let run =
                start..siblings.partition_point(|it| it.lines.start < lines.end).max(start + 1);
            let only = &siblings[start];
            let core = self.core(only);
            if run.len() > 1
                || only.children.is_empty()
                || lines.start <= core.start && core.end <= lines.end
            {
                return Some(Selection { parents, siblings, run });
            }
            parents.push((start, only));
            siblings = &only.children;
        }
    }

    /// Where a name fits both a live segment and one that is commented out, `wants_commented` decides.
    pub(crate) fn select(&self, address: &str, wants_commented: bool) -> Result<Selection<'_>> {
        let address = address.trim();
        if let Some(selection) = self.at_position(address) {
            return Ok(selection);
        }
        let all = self.all();
        for fit in [Fit::Whole, Fit::Ending, Fit::Loose] {
            let mut found: Vec<_> = all.iter().filter(|it| it.answers_to(address, fit)).collect();
            let is_wanted =
                |it: &&Selection<'_>| (it.first().kind == "commented") == wants_commented;
            if found.iter().any(is_wanted) {
                found.retain(is_wanted);
            }
            match found[..] {
                [] => {}
                [only] => return Ok(only.clone()),
                _ => return Err(self.ambiguous(address, &found)),
            }
        }
        Err(self.missing(address, &all))
    }

    fn at_position(&self, address: &str) -> Option<Selection<'_>> {
        let (path, last) =
            address.split_once('-').map_or((address, None), |(path, last)| (path, Some(last)));
        let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        let mut indices = path.split('.').map(index).collect::<Option<Vec<_>>>()?;
        let start = indices.pop()?;
        // The end of a run may repeat the way to it: `5.3-5.6`.
        let way = &path[..path.rfind('.').map_or(0, |dot| dot + 1)];
        let end = last.map_or(Some(start), |last| index(last.strip_prefix(way).unwrap_or(last)))?;
        let (mut parents, mut siblings) = (Vec::new(), &self.segments[..]);
        for index in indices {
            parents.push((index, siblings.get(index)?));
            siblings = &siblings[index].children;
        }
        (start <= end && end < siblings.len()).then_some(Selection {
            parents,
            siblings,
            run: start..end + 1,
        })
    }

    fn ambiguous(&self, address: &str, found: &[&Selection<'_>]) -> Failure {
        let more = found
            .len()
            .checked_sub(MAX_CANDIDATES + 1)
            .map(|it| format!("\n… And {} more.", it + 1));
        Code::Ambiguous.because(format!(
            "{address:?} fits {} segments of {}. Give the position of one:{}{}",
            found.len(),
            self.path,
            rows(found.iter().copied().take(MAX_CANDIDATES)),
            more.unwrap_or_default()
        ))
    }

    fn missing(&self, address: &str, all: &[Selection<'_>]) -> Failure {
        let address = holdall_text::lines::first_chars(address, 200);
        let wanted = address.rsplit(['.', ':']).next().unwrap_or(address).to_lowercase();
        let likeness = |it: &Selection<'_>| {
            strsim::normalized_damerau_levenshtein(&wanted, &it.first().name.to_lowercase())
        };
        let mut near: Vec<_> =
            all.iter().map(|it| (likeness(it), it)).filter(|it| it.0 >= MIN_SIMILARITY).collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let next = match &near[..] {
            [] => format!("See its segments with {}", self.call("skeleton")),
            _ => format!("The nearest are:{}", rows(near.iter().take(3).map(|it| it.1))),
        };
        Code::NotFound.because(format!("{} has no segment {address:?}. {next}", self.path))
    }
}

fn rows<'a, 'f: 'a>(selections: impl Iterator<Item = &'a Selection<'f>>) -> String {
    let row = |it: &Selection<'_>| match &*it.first().detail {
        "" => format!("\n{} {}", it.label(), numbers(&it.lines())),
        detail => format!("\n{} ({detail}) {}", it.label(), numbers(&it.lines())),
    };
    selections.map(row).collect()
}
