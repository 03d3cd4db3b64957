//! Working out what a paragraph's new Markdown does to its spans.
//!
//! The old and the new are compared word by word. What stays keeps its formatting, and what is added takes
//! that of the text that it replaces or follows, but for what its marks say.

use std::ops::Range;

use holdall_base::Result;
use holdall_text::changed_runs;

use super::change::{Fate, Rewrite, Run};
use super::marks;
use super::pairing::origins;
use crate::errors::refused;
use crate::markdown::Inline;
use crate::model::{Paragraph, Span, Style};

/// Less text than this is not taken to have moved from another paragraph.
const MIN_MOVED_BYTES: usize = 12;

/// A paragraph as it is shown.
struct Shown<'a> {
    paragraph: &'a Paragraph,
    text: String,
    /// For each byte that is no mark: the index of its span, and its place in that.
    places: Vec<Option<(usize, usize)>>,
    styles: Vec<Option<Style>>,
}

/// Where a byte of the new text comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Typed,
    /// This byte of the old text.
    Kept(usize),
    /// The index of a paragraph, and a byte of it.
    Moved(usize, usize),
}

/// `others` are paragraphs from which text may have moved here, as when two are joined. `like` gives the
/// formatting where `old` has no text.
pub(super) fn rewrite<'a>(
    old: &'a Paragraph,
    new: &str,
    others: &[&'a Paragraph],
    like: Option<&'a Paragraph>,
) -> Result<Rewrite<'a>> {
    compare(Some(old), new, others, like)
}

/// The runs of a new paragraph.
pub(super) fn runs<'a>(
    new: &str,
    others: &[&'a Paragraph],
    like: Option<&'a Paragraph>,
) -> Result<Vec<Run<'a>>> {
    Ok(compare(None, new, others, like)?.last)
}

fn compare<'a>(
    old: Option<&'a Paragraph>,
    new: &str,
    others: &[&'a Paragraph],
    like: Option<&'a Paragraph>,
) -> Result<Rewrite<'a>> {
    if let Some(bad) = new.chars().find(|it| {
        it.is_control() && !matches!(it, '\t' | '\n') || matches!(it, '\u{FFFE}' | '\u{FFFF}')
    }) {
        return Err(refused(format!("it cannot hold the character {bad:?}. Leave that out.")));
    }
    let (own, others): (_, Vec<_>) =
        (old.map(Shown::of), others.iter().copied().map(Shown::of).collect());
    let mut sources = vec![Source::Typed; new.len()];
    if let Some(own) = &own {
        own.matches(new, 0..new.len()).for_each(|(at, from)| sources[at] = Source::Kept(from));
    }
    for (index, other) in others.iter().enumerate() {
        for gap in stretches(&sources, |a, b| (*a == Source::Typed) == (*b == Source::Typed)) {
            let matches: Vec<_> = if sources[gap.start] == Source::Typed {
                other.matches(new, gap).collect()
            } else {
                continue;
            };
            for stretch in matches.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b) {
                let is_moved = stretch.len() >= MIN_MOVED_BYTES.min(other.text.len())
                    || stretch.iter().any(|it| other.span(it.1).is_some_and(|it| it.is_object));
                stretch
                    .iter()
                    .filter(|_| is_moved)
                    .for_each(|it| sources[it.0] = Source::Moved(index, it.1));
            }
        }
    }
    let origin = |at: usize| match sources[at] {
        Source::Typed => None,
        Source::Kept(from) => Some((own.as_ref()?, from)),
        Source::Moved(index, from) => Some((&others[index], from)),
    };
    let styles = marks::styles(new, |at| {
        origin(at).is_some_and(|(shown, from)| shown.places[from].is_some())
    });

    let mut builder =
        Builder { own: own.as_ref(), like, rewrite: Rewrite::default(), next: 0, replaced: None };
    let span_at =
        |at: usize| origin(at).and_then(|(shown, from)| shown.places[from]).map(|it| it.0);
    let indices: Vec<_> = (0..new.len()).collect();
    let is_one_run = |a: &usize, b: &usize| {
        let follows = match (sources[*a], sources[*b]) {
            (Source::Kept(a), Source::Kept(b)) => a + 1 == b,
            (Source::Moved(one, a), Source::Moved(other, b)) => (one, a + 1) == (other, b),
            (a, b) => a == b,
        };
        follows && styles[*a] == styles[*b] && span_at(*a) == span_at(*b)
    };
    let pieces = stretches(&indices, is_one_run);
    for (index, range) in pieces.iter().enumerate() {
        let (text, Some(style)) = (&new[range.clone()], &styles[range.start]) else { continue };
        let next_kept = || {
            pieces[index..].iter().find_map(|it| {
                if let Source::Kept(from) = sources[it.start] {
                    span_at(it.start).map(|_| from)
                } else {
                    None
                }
            })
        };
        match (sources[range.start], origin(range.start)) {
            (_, Some((shown, from)))
                if shown.places[from].is_none() && text.contains(['*', '~', '<', '`']) =>
            {
                return Err(refused(format!(
                    "the edit leaves a {text:?} without its pair. Keep or remove both marks."
                )));
            }
            (Source::Kept(from), Some((shown, _))) if shown.places[from].is_some() => {
                builder.keep(from..from + text.len(), style)
            }
            (_, moved) => builder.add(
                text,
                style,
                moved.filter(|(shown, from)| shown.places[*from].is_some()),
                next_kept(),
            ),
        }
    }
    builder.finish()
}

/// The ranges of the longest stretches in which each two neighbours go together.
fn stretches<T>(items: &[T], go_together: impl Fn(&T, &T) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    items
        .chunk_by(go_together)
        .map(|it| (end, end += it.len(), end))
        .map(|(start, (), end)| start..end)
        .collect()
}

impl<'a> Shown<'a> {
    fn of(paragraph: &'a Paragraph) -> Self {
        let Inline { text, pieces, .. } = Inline::of(paragraph);
        let mut places = vec![None; text.len()];
        for piece in pieces {
            piece
                .shown
                .zip(piece.offset..)
                .for_each(|(at, offset)| places[at] = Some((piece.span, offset)));
        }
        Self { styles: marks::styles(&text, |at| places[at].is_some()), paragraph, text, places }
    }

    fn span(&self, at: usize) -> Option<&'a Span> {
        Some(&self.paragraph.spans[self.places[at]?.0])
    }

    /// Each byte of a part of `new` that is also in this text, with where.
    fn matches(
        &self,
        new: &str,
        within: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize)> + use<> {
        // An object must not be matched in part. One of a few letters would be found inside any word.
        let objects: Vec<_> = self
            .paragraph
            .spans
            .iter()
            .filter(|it| it.is_object)
            .map(|it| it.text.trim())
            .filter(|it| it.starts_with(['[', '$']))
            .collect();
        let (old, added) = (words(&self.text, &objects), words(&new[within.clone()], &objects));
        let mut runs = changed_runs(old.iter().map(|it| it.1), added.iter().map(|it| it.1));
        // A space alone between two changes is not worth keeping.
        runs.dedup_by(|next, kept| {
            let is_near = matches!(&old[kept.0.end..next.0.start], [(_, " ")]);
            if is_near {
                (kept.0.end, kept.1.end) = (next.0.end, next.1.end);
            }
            is_near
        });
        let pairs = origins(&runs, added.len())
            .into_iter()
            .zip(&added)
            .filter_map(|(from, (at, word))| Some((within.start + at, old[from?].0, word.len())));
        pairs
            .flat_map(|(at, from, length)| (at..at + length).zip(from..))
            .collect::<Vec<_>>()
            .into_iter()
    }

    /// The style that text gets which is like this byte's, and is to be shown as `wanted`. What the Markdown
    /// does not show stays, such as the bold of a heading.
    fn restyled(&self, at: usize, wanted: &Style) -> Style {
        let (real, shown) = (
            self.span(at).map(|it| it.style.clone()).unwrap_or_default(),
            self.styles[at].clone().unwrap_or_default(),
        );
        fn pick<T: PartialEq>(real: T, shown: T, wanted: T) -> T {
            if shown == wanted { real } else { wanted }
        }
        Style {
            bold: pick(real.bold, shown.bold, wanted.bold),
            italic: pick(real.italic, shown.italic, wanted.italic),
            struck: pick(real.struck, shown.struck, wanted.struck),
            code: pick(real.code, shown.code, wanted.code),
            hidden: pick(real.hidden, shown.hidden, wanted.hidden),
            shift: pick(real.shift, shown.shift, wanted.shift),
            link: pick(real.link, shown.link, wanted.link.clone()),
        }
    }
}

/// Each with where it starts. A number with its points is one word, and so is each character of a script without spaces.
fn words<'t>(text: &'t str, objects: &[&str]) -> Vec<(usize, &'t str)> {
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let whole = objects
            .iter()
            .chain(&["<sup>", "</sup>", "<sub>", "</sub>", "~~", "[Hidden: "])
            .find(|it| rest.starts_with(**it));
        let is_in_word = |it: char| it.is_alphanumeric() && it < '\u{2E80}';
        let is_point = |index: usize| {
            rest[..index].ends_with(|it: char| it.is_ascii_digit())
                && rest[index + 1..].starts_with(|it: char| it.is_ascii_digit())
        };
        let mut ends = rest.char_indices().filter(|(index, it)| {
            !(is_in_word(*it) || matches!(it, '.' | ',') && is_point(*index))
        });
        let length = whole.map_or_else(
            || ends.next().map_or(rest.len(), |it| it.0).max(first.len_utf8()),
            |it| it.len(),
        );
        words.push((at, &rest[..length]));
        at += length;
    }
    words
}

struct Builder<'s, 'a> {
    own: Option<&'s Shown<'a>>,
    like: Option<&'a Paragraph>,
    /// Until `finish`, it has only the text that is shown, and has that of every span.
    rewrite: Rewrite<'a>,
    /// The first byte of the old text that is neither kept nor deleted yet.
    next: usize,
    /// What has been deleted since the last that was kept.
    replaced: Option<Range<usize>>,
}

impl<'a> Builder<'_, 'a> {
    fn keep(&mut self, range: Range<usize>, style: &Style) {
        self.delete_to(range.start);
        self.push_old(range.clone(), Fate::Kept, style);
        (self.next, self.replaced) = (range.end, None);
    }

    fn delete_to(&mut self, end: usize) {
        let Some(own) = self.own.filter(|_| self.next < end) else { return };
        let start = std::mem::replace(&mut self.next, end);
        for piece in stretches(&own.places[start..end], |a, b| a.map(|it| (it.0, it.1 + 1)) == *b) {
            self.push_old(start + piece.start..start + piece.end, Fate::Deleted, &Style::default());
        }
        self.replaced = Some(start..end).filter(|it| it.clone().any(|it| own.places[it].is_some()));
    }

    /// Adds old text, after any of its span that is before it and not shown.
    fn push_old(&mut self, range: Range<usize>, fate: Fate, style: &Style) {
        let Some((own, (index, offset))) =
            self.own.and_then(|it| Some((it, it.places[range.start]?)))
        else {
            return;
        };
        let (span, end) =
            (&own.paragraph.spans[index], own.places[range.end - 1].map_or(offset, |it| it.1 + 1));
        let style =
            if fate == Fate::Kept { own.restyled(range.start, style) } else { span.style.clone() };
        let runs = self.rewrite.spans.entry(index).or_default();
        fill_to(runs, span, offset);
        runs.push(Run { text: span.text[offset..end].into(), fate, like: Some(span), style });
    }

    /// `next_kept` is the next byte of the old text that stays.
    fn add(
        &mut self,
        text: &str,
        style: &Style,
        moved: Option<(&Shown<'a>, usize)>,
        next_kept: Option<usize>,
    ) {
        self.delete_to(next_kept.or(self.own.map(|it| it.text.len())).unwrap_or(0));
        let (own, is_shown) =
            (self.own, |it: &usize| self.own.is_some_and(|own| own.places[*it].is_some()));
        let before = (0..self.next).rev().find(is_shown);
        let mut models: Vec<_> = self
            .replaced
            .clone()
            .into_iter()
            .flatten()
            .chain(before)
            .chain(next_kept)
            .chain(0..own.map_or(0, |it| it.text.len()))
            .collect();
        models.retain(|at| {
            own.and_then(|it| it.span(*at)).is_some_and(|it| !it.is_object && it.text != "\n")
        });
        let best = models
            .iter()
            .find(|at| own.is_some_and(|it| it.styles[**at].as_ref() == Some(style)))
            .or(models.first());
        let (like, style) = match moved.or(own.zip(best.copied())) {
            Some((shown, at)) => {
                (shown.span(at), Style { link: style.link.clone(), ..shown.restyled(at, style) })
            }
            None => self.usual(style),
        };
        // Text that is only beside a field must not land inside it, or Word would drop it at the next update.
        let is_free = |at: usize| {
            self.replaced.is_some()
                || own.and_then(|it| it.span(at)).is_some_and(|it| !it.is_in_field)
        };
        let place = |at: usize| own.and_then(|it| it.places[at]);
        let runs = match (
            before.and_then(|at| Some((place(at)?, is_free(at)))),
            next_kept.and_then(|at| Some((place(at)?, is_free(at)))),
        ) {
            (Some(((index, _), true)), _) | (Some(((index, _), _)), Some((_, false))) => {
                self.rewrite.spans.entry(index).or_default()
            }
            (_, Some(((index, offset), true))) => {
                let runs = self.rewrite.spans.entry(index).or_default();
                own.into_iter().for_each(|it| fill_to(runs, &it.paragraph.spans[index], offset));
                runs
            }
            (None, Some(_)) => &mut self.rewrite.first,
            (_, None) => &mut self.rewrite.last,
        };
        runs.push(Run { text: text.into(), fate: Fate::Added, like, style });
    }

    /// The span of the model paragraph whose formatting is most like that wanted.
    fn usual(&self, wanted: &Style) -> (Option<&'a Span>, Style) {
        let Some(shown) = self.like.map(Shown::of) else { return (None, wanted.clone()) };
        let texts = (0..shown.text.len()).filter(|at| {
            shown.span(*at).is_some_and(|it| !it.is_object && it.style.link.is_none())
        });
        match texts.max_by_key(|at| {
            (shown.styles[*at].as_ref() == Some(wanted), shown.span(*at).map(|it| it.text.len()))
        }) {
            Some(at) => (shown.span(at), shown.restyled(at, wanted)),
            None => (None, wanted.clone()),
        }
    }

    fn finish(mut self) -> Result<Rewrite<'a>> {
        self.delete_to(self.own.map_or(0, |it| it.text.len()));
        let Rewrite { first, last, spans } = &mut self.rewrite;
        for (span, runs) in spans
            .iter_mut()
            .filter_map(|(index, runs)| Some((&self.own?.paragraph.spans[*index], runs)))
        {
            fill_to(runs, span, span.text.len());
            if span.is_object {
                keep_whole(span, runs)?;
            }
            follow_url(span, runs);
        }
        spans.retain(|_, runs| {
            runs.iter().any(|it| {
                it.fate != Fate::Kept || it.style != it.given_style() && !it.text.trim().is_empty()
            })
        });
        let all = || spans.values().flatten().chain(&*first).chain(&*last);
        let lost: Vec<_> = all().filter(|it| it.fate == Fate::Deleted && it.is_object()).collect();
        for typed in all().filter(|it| it.fate == Fate::Added && !it.is_object()) {
            let is_retyped = |start: &str| {
                typed.text.contains(start) && lost.iter().any(|it| it.text.starts_with(start))
            };
            if ["[^", "[Image"].iter().any(|it| typed.text.contains(it))
                || is_retyped("$")
                || is_retyped("[")
            {
                return Err(cannot_alter(&typed.text));
            }
        }
        Ok(self.rewrite)
    }
}

/// Keeps the span's text up to `end`, as far as the runs do not have it yet.
fn fill_to<'a>(runs: &mut Vec<Run<'a>>, span: &'a Span, end: usize) {
    let done: usize = runs.iter().filter(|it| it.fate != Fate::Added).map(|it| it.text.len()).sum();
    runs.extend((done < end).then(|| Run {
        text: span.text[done..end].into(),
        fate: Fate::Kept,
        like: Some(span),
        style: span.style.clone(),
    }));
}

/// Leaves one run for an object. One that is only stored in another font is typed again if a part of it changes.
fn keep_whole<'a>(span: &'a Span, runs: &mut Vec<Run<'a>>) -> Result<()> {
    let own: Vec<_> = (0..runs.len())
        .filter(|it| runs[*it].fate != Fate::Added && !runs[*it].text.trim().is_empty())
        .collect();
    let Some(&first) = own.first() else { return Ok(()) };
    let is_whole = own
        .iter()
        .zip(first..)
        .all(|(index, place)| *index == place && runs[place].fate == runs[first].fate);
    if !is_whole && span.text.starts_with(['[', '$']) {
        return Err(cannot_alter(&span.text));
    }
    let whole = Run {
        text: span.text.clone(),
        fate: if is_whole { runs[first].fate } else { Fate::Deleted },
        like: Some(span),
        style: runs[first].style.clone(),
    };
    if !is_whole {
        runs.iter_mut()
            .filter(|it| it.fate == Fate::Kept)
            .for_each(|it| (it.fate, it.like) = (Fate::Added, None));
    }
    let place = runs[..first].iter().filter(|it| it.fate == Fate::Added).count();
    runs.retain(|it| it.fate == Fate::Added);
    runs.insert(place, whole);
    Ok(())
}

/// A link that shows its own URL leads to the new one.
fn follow_url(span: &Span, runs: &mut [Run<'_>]) {
    let url: String =
        runs.iter().filter(|it| it.fate != Fate::Deleted).map(|it| &*it.text).collect();
    let is_changed = runs.iter().any(|it| it.fate == Fate::Deleted)
        && span.style.link.as_deref() == Some(span.text.trim());
    if is_changed {
        let link = (url.contains(':') && !url.trim().contains(' ')).then(|| url.trim().into());
        runs.iter_mut()
            .filter(|it| it.fate != Fate::Deleted)
            .for_each(|it| it.style.link.clone_from(&link));
    }
}

fn cannot_alter(text: &str) -> holdall_base::Error {
    refused(format!(
        "{:?} would add or alter an equation, a picture, a form's box or a note's mark. Those can only be kept or deleted whole.",
        holdall_text::lines::first_chars(text.trim(), 60)
    ))
}
