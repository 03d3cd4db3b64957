//! What a pattern may cost. Neither compiling it nor one attempt to match can be interrupted.

use holdall_base::{Code, Result};
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{self, Ast, ClassSetItem, RepetitionKind, RepetitionRange, Visitor};

/// The most that is held at once: a line with its context, or the file in a multiline search.
const MAX_HELD_BYTES: usize = 128 << 20;
/// Ignoring case in one of these goes through all of its characters, which may be a million.
const MAX_WIDE_CLASSES: usize = 200;
/// Up to this many states, the matcher's cache keeps the cost of a byte low.
const FEW_STATES: usize = 256;
/// States times bytes, in one attempt. That is some seconds.
const MAX_STEPS: usize = 500_000_000;

#[derive(Default)]
struct Cost {
    /// How many states of the matcher a byte may have to be tried against.
    states: usize,
    wide_classes: usize,
    /// The counts of the repetitions around the part that is being visited.
    repeats: Vec<usize>,
}

/// How many bytes the matcher may be given at once.
pub(super) fn most_bytes(pattern: &str, is_literal: bool) -> Result<usize> {
    // The matcher has better words for a pattern that does not parse.
    let parsed = (!is_literal).then(|| Parser::new().parse(pattern).ok()).flatten();
    let Ok(cost) =
        parsed.map_or_else(|| Ok(Cost::default()), |it| ast::visit(&it, Cost::default()));
    if cost.wide_classes > MAX_WIDE_CLASSES {
        return Err(Code::InvalidArgument.because(format!(
            "the pattern has more than {MAX_WIDE_CLASSES} Unicode classes. Search for a part of it."
        )));
    }
    Ok(if cost.states <= FEW_STATES { MAX_HELD_BYTES } else { MAX_STEPS / cost.states })
}

impl Visitor for Cost {
    type Output = Self;
    type Err = std::convert::Infallible;

    fn finish(self) -> std::result::Result<Self, Self::Err> {
        Ok(self)
    }

    fn visit_pre(&mut self, ast: &Ast) -> std::result::Result<(), Self::Err> {
        let copies = self.repeats.iter().fold(1_usize, |all, it| all.saturating_mul(*it));
        match ast {
            Ast::Repetition(it) => self.repeats.push(count_of(&it.op.kind)),
            // Plain words, however many, are found by a quicker way.
            Ast::Literal(_) if copies == 1 => {}
            Ast::Literal(_)
            | Ast::Dot(_)
            | Ast::ClassUnicode(_)
            | Ast::ClassPerl(_)
            | Ast::ClassBracketed(_) => {
                self.states = self.states.saturating_add(copies);
            }
            _ => {}
        }
        self.wide_classes += usize::from(matches!(ast, Ast::ClassUnicode(_)));
        Ok(())
    }

    fn visit_post(&mut self, ast: &Ast) -> std::result::Result<(), Self::Err> {
        self.repeats.pop_if(|_| matches!(ast, Ast::Repetition(_)));
        Ok(())
    }

    fn visit_class_set_item_pre(
        &mut self,
        item: &ClassSetItem,
    ) -> std::result::Result<(), Self::Err> {
        self.wide_classes += usize::from(match item {
            ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => true,
            ClassSetItem::Perl(class) => class.negated,
            ClassSetItem::Ascii(class) => class.negated,
            ClassSetItem::Range(range) => {
                u32::from(range.end.c) - u32::from(range.start.c) > 10_000
            }
            _ => false,
        });
        Ok(())
    }
}

fn count_of(kind: &RepetitionKind) -> usize {
    use RepetitionRange::{AtLeast, Bounded, Exactly};
    match kind {
        RepetitionKind::Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => {
            (*count as usize).max(1)
        }
        _ => 1,
    }
}
