//! What any text that a regular expression matches must contain.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// A part of a pattern with more spellings than this is cut in two.
const MAX_SPELLINGS: usize = 16;
const MAX_CLASS_CHARS: usize = 8;
/// With more texts than this, asking an index costs as much as searching.
const MAX_TEXTS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need<T> {
    This(T),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Need<String> {
    /// The texts are in ASCII lower case. None has a line break or U+FFFD, which decoding may add
    /// or remove.
    pub(crate) fn of(pattern: &str, ignore_case: bool) -> Self {
        let mut parser = ParserBuilder::new().utf8(false).case_insensitive(ignore_case).build();
        let need = parser.parse(pattern).map(|hir| analyse(&hir).into_need());
        need.ok().filter(|it| it.texts() <= MAX_TEXTS).unwrap_or(Self::NOTHING)
    }
}

impl<T> Need<T> {
    pub(crate) const NOTHING: Self = Self::All(Vec::new());

    pub(crate) fn all(needs: impl IntoIterator<Item = Self>) -> Self {
        Self::All(needs.into_iter().filter(|it| !it.is_nothing()).collect())
    }

    fn any(needs: impl IntoIterator<Item = Self>) -> Self {
        let needs: Vec<_> = needs.into_iter().collect();
        if needs.iter().any(Self::is_nothing) { Self::NOTHING } else { Self::Any(needs) }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        matches!(self, Self::All(needs) if needs.is_empty())
    }

    /// Puts a need of another kind in the place of each text.
    pub(crate) fn map<U>(&self, convert: &impl Fn(&T) -> Need<U>) -> Need<U> {
        match self {
            Self::This(it) => convert(it),
            Self::All(needs) => Need::all(needs.iter().map(|it| it.map(convert))),
            Self::Any(needs) => Need::any(needs.iter().map(|it| it.map(convert))),
        }
    }

    pub(crate) fn is_met(&self, has: &impl Fn(&T) -> bool) -> bool {
        match self {
            Self::This(it) => has(it),
            Self::All(needs) => needs.iter().all(|it| it.is_met(has)),
            Self::Any(needs) => needs.iter().any(|it| it.is_met(has)),
        }
    }

    fn texts(&self) -> usize {
        match self {
            Self::This(_) => 1,
            Self::All(needs) | Self::Any(needs) => needs.iter().map(Self::texts).sum(),
        }
    }
}

/// What is known of the matches of a part of a pattern.
enum Matches {
    Exactly(Vec<String>),
    Containing(Need<String>),
}

impl Matches {
    const ANYTHING: Self = Self::Containing(Need::NOTHING);

    fn one_of(mut texts: Vec<String>) -> Self {
        texts.iter_mut().for_each(|text| text.make_ascii_lowercase());
        texts.sort_unstable();
        texts.dedup();
        let is_unsure = |text: &String| text.contains(['\r', '\n', char::REPLACEMENT_CHARACTER]);
        if texts.iter().any(is_unsure) { Self::ANYTHING } else { Self::Exactly(texts) }
    }

    fn into_need(self) -> Need<String> {
        let need = |text: String| if text.is_empty() { Need::NOTHING } else { Need::This(text) };
        match self {
            Self::Exactly(texts) => Need::any(texts.into_iter().map(need)),
            Self::Containing(need) => need,
        }
    }
}

fn analyse(hir: &Hir) -> Matches {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Matches::Exactly(vec![String::new()]),
        HirKind::Literal(literal) => sequence(
            String::from_utf8_lossy(&literal.0).chars().map(|it| Matches::one_of(vec![it.into()])),
        ),
        HirKind::Class(Class::Unicode(class)) => {
            let all = class.iter().flat_map(|range| range.start()..=range.end());
            let few: Vec<String> = all.take(MAX_CLASS_CHARS + 1).map(String::from).collect();
            if few.len() > MAX_CLASS_CHARS { Matches::ANYTHING } else { Matches::one_of(few) }
        }
        HirKind::Class(Class::Bytes(_)) => Matches::ANYTHING,
        HirKind::Capture(group) => analyse(&group.sub),
        HirKind::Repetition(it) if it.min > 0 => Matches::Containing(analyse(&it.sub).into_need()),
        HirKind::Repetition(it) if it.max == Some(1) => {
            choice(vec![analyse(&it.sub), analyse(&Hir::empty())])
        }
        HirKind::Repetition(_) => Matches::ANYTHING,
        HirKind::Concat(parts) => sequence(parts.iter().map(analyse)),
        HirKind::Alternation(parts) => choice(parts.iter().map(analyse).collect()),
    }
}

fn sequence(parts: impl Iterator<Item = Matches>) -> Matches {
    let (mut closed, mut open) = (Vec::new(), vec![String::new()]);
    for part in parts {
        let next = match part {
            Matches::Exactly(ends) if ends.len() == 1 => {
                open.iter_mut().for_each(|start| *start += &ends[0]);
                continue;
            }
            Matches::Exactly(ends) if ends.len() * open.len() <= MAX_SPELLINGS => {
                let joined = |start| ends.iter().map(move |end| format!("{start}{end}"));
                open = open.iter().flat_map(joined).collect();
                continue;
            }
            Matches::Exactly(texts) => texts,
            Matches::Containing(need) => {
                closed.push(need);
                vec![String::new()]
            }
        };
        closed.push(Matches::Exactly(std::mem::replace(&mut open, next)).into_need());
    }
    if closed.is_empty() {
        return Matches::Exactly(open);
    }
    closed.push(Matches::Exactly(open).into_need());
    Matches::Containing(Need::all(closed))
}

fn choice(parts: Vec<Matches>) -> Matches {
    let exact = parts.iter().map(|part| match part {
        Matches::Exactly(texts) => Some(&texts[..]),
        Matches::Containing(_) => None,
    });
    match exact.collect::<Option<Vec<_>>>().map(|all| all.concat()) {
        Some(texts) if texts.len() <= MAX_SPELLINGS => Matches::one_of(texts),
        _ => Matches::Containing(Need::any(parts.into_iter().map(Matches::into_need))),
    }
}

#[cfg(test)]
mod tests {
    use super::Need;

    fn may_match(pattern: &str, ignore_case: bool, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        Need::of(pattern, ignore_case).is_met(&|it| text.contains(it))
    }

    #[test]
    fn rules_out_a_text_that_lacks_a_required_part() {
        assert!(!may_match(r"fn \w+_test\(", false, "fn a_tests("));
        assert!(!may_match("(get|set)Value", false, "putValue"));
        assert!(!may_match("colou?r", false, "colr"));
        assert!(!may_match("Привет", true, "пока"));
    }

    #[test]
    fn allows_every_way_to_match() {
        assert!(may_match("kelvins", true, "\u{212A}ELVIN\u{17F}"));
        assert!(may_match("Привет", true, "пРИВЕТ"));
        assert!(may_match("a(bcd)*e|xyz", false, "ae"));
        assert!(may_match("one\ntwo", false, "one\r\ntwo"));
        assert!(may_match("(abc|)def(ghi){0,2}", false, "def"));
    }
}
