//! What a name means at a place.
//!
//! A bare name is looked up through the scopes around it and their imports (`scopes`, `modules`). A member is
//! looked up in the type of what is in front of it (`members`), as far as annotations and constructors tell that
//! (`values`). Whatever cannot be told is [`Meaning::Unknown`], never a guess.

mod identity;
mod members;
mod modules;
mod scopes;
mod values;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use holdall_sdk::host::syntax::{Role, ScopeKind};

pub(crate) use self::identity::Symbol;
use self::modules::Module;
use self::values::Value;
use crate::file::{File, Place, range};
use crate::project::{Cache, Project};
use crate::rules::Family;
use crate::scan::{code_end, open_bracket, receiver_end};

/// How many steps may lie between a name and what tells its type.
const MAX_DEPTH: u32 = 48;

#[derive(Clone, Default)]
pub(crate) enum Meaning {
    /// What is defined there.
    Bound(Place),
    Module(Module),
    /// It belongs to a library, or is a member of one of a library's types.
    Outside,
    /// Nothing in sight binds it. It is most likely built in.
    Unbound,
    #[default]
    Unknown,
}

/// What has been worked out already.
#[derive(Default)]
pub(crate) struct Memory {
    meanings: Cache<Position, Meaning>,
    values: Cache<Position, Value>,
    bases: Cache<Position, Rc<Vec<Value>>>,
    globals: Cache<(Family, String), Rc<Vec<Place>>>,
    packages: Cache<Family, Rc<Vec<(String, String)>>>,
    exports: Cache<(Position, String, Usage), Meaning>,
    depth: Cell<u32>,
}

type Position = (*const File, usize);

/// What stands after a name. In some languages that picks between namesakes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Usage {
    Called,
    /// As `a` in `a::b`.
    Qualifier,
    Macro,
    Plain,
}

impl Usage {
    fn of(file: &File, word: &Range<usize>) -> Self {
        match file.text[word.end..].trim_start_matches(' ').as_bytes() {
            [b'(', ..] | [b':', b':', b'<', ..] => Self::Called,
            [b':', b':', ..] => Self::Qualifier,
            [b'!', b'(' | b'[' | b'{' | b' ', ..] if file.family == Family::Rust => Self::Macro,
            _ if file.text[..word.start].ends_with("::") => Self::Called,
            _ => Self::Plain,
        }
    }
}

impl Project {
    /// For a shorthand, this is the variable's meaning.
    pub(crate) fn meaning_of(&self, place: &Place) -> Meaning {
        match place.role() {
            _ if place.file.family == Family::Data => Meaning::Unknown,
            Role::Ignore | Role::Wildcard => Meaning::Outside,
            Role::Label => self.label(place),
            Role::Use if is_label_in_a_macro(place) => self.label(place),
            Role::Original => self.imported(place, place.word()),
            _ if place.is_binding() => self.through_imports(self.rebound(place)),
            _ => self.meaning_at(&place.file, place.span()),
        }
    }

    /// The field or parameter that a label or a shorthand names.
    pub(crate) fn label(&self, place: &Place) -> Meaning {
        let (file, name) = (&place.file, place.name());
        let holder = match (range(name.hint), range(name.value)) {
            (hint, _) if !hint.is_empty() && file.family == Family::Python => {
                return self.parameter(file, hint.end, place.word());
            }
            (hint, _) if !hint.is_empty() => self.type_in(file, hint),
            (_, value) if !value.is_empty() => self.value_in(file, value),
            _ if file.family == Family::Rust => open_bracket(&file.text, place.span().start)
                .map(|it| self.value_before(file, code_end(&file.text, it, file.family)))
                .unwrap_or_default(),
            _ => Value::Unknown,
        };
        match self.inside(&holder, place.word(), Usage::Plain) {
            // A key of a map is an expression.
            Meaning::Outside
                if file.family == Family::Go && matches!(holder, Value::Holding(_)) =>
            {
                self.meaning_at(file, place.span())
            }
            other => other,
        }
    }

    /// Whether a place is a member's, as far as its form tells.
    pub(crate) fn is_qualified(&self, place: &Place) -> bool {
        place.role() == Role::Label
            || is_label_in_a_macro(place)
            || receiver_end(&place.file.text, place.name().span.start as usize, place.file.family)
                .is_some()
    }

    fn meaning_at(&self, file: &Rc<File>, word: Range<usize>) -> Meaning {
        self.memory.meanings.get((Rc::as_ptr(file), word.start), || {
            self.deeper(|| {
                let (text, usage) =
                    (file.text[word.clone()].trim_start_matches('$'), Usage::of(file, &word));
                let start = file.text[..word.start].trim_end_matches('#').len();
                match receiver_end(&file.text, start, file.family) {
                    Some(end) => self.inside(&self.value_before(file, end), text, usage),
                    None => self.bare(file, word.end - text.len(), text, usage),
                }
            })
        })
    }

    fn deeper<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        let depth = self.memory.depth.replace(self.memory.depth.get() + 1);
        let result = if depth < MAX_DEPTH { work() } else { T::default() };
        self.memory.depth.set(depth);
        result
    }

    /// What a word means after a value and a dot.
    fn inside(&self, value: &Value, word: &str, usage: Usage) -> Meaning {
        match value {
            Value::Of(owner) => self.member(owner, word, usage),
            Value::Module(module) => self.exported(module, word, usage),
            Value::Holding(_) | Value::Outside => Meaning::Outside,
            Value::Unknown => Meaning::Unknown,
        }
    }

    /// What a keyword argument names, given where the name of the function or class ends.
    fn parameter(&self, file: &Rc<File>, end: usize, word: &str) -> Meaning {
        let function = match self.meaning_at(file, crate::scan::word_before(&file.text, end)) {
            Meaning::Bound(class) if class.own_kind() == Some(ScopeKind::Type) => {
                match self.member(&class, "__init__", Usage::Called) {
                    Meaning::Bound(function) => function,
                    _ => return self.member(&class, word, Usage::Plain),
                }
            }
            Meaning::Bound(function) if function.is_function() => function,
            Meaning::Outside | Meaning::Unbound => return Meaning::Outside,
            _ => return Meaning::Unknown,
        };
        let scope = function.file.scope_at(function.span().start);
        function
            .file
            .places(word)
            .find(|it| it.role() == Role::Bind && it.home() == scope)
            .map_or(Meaning::Unknown, Meaning::Bound)
    }
}

/// A macro's arguments are not parsed, so `a` in `Point { a: 1 }` comes as a use.
fn is_label_in_a_macro(place: &Place) -> bool {
    let has_form = place.before().ends_with(['{', ','])
        && place.after().starts_with(':')
        && !place.after().starts_with("::");
    place.file.family == Family::Rust
        && has_form
        && open_bracket(&place.file.text, place.span().start)
            .is_some_and(|it| place.file.text[it..].starts_with('{'))
}
