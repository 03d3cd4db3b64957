//! The types of expressions, as far as annotations and constructors tell them.

use std::ops::Range;
use std::rc::Rc;

use holdall_outline::is_among;
use holdall_sdk::host::syntax::{Role, ScopeKind};

use super::modules::Module;
use super::{Meaning, Usage};
use crate::file::{File, Place, range};
use crate::project::Project;
use crate::rules::{Family, KEEPING_METHODS, TAKING_METHODS, TRANSPARENT_TYPES, VAGUE_TYPES};
use crate::scan::{
    before_type_arguments, chain_start, code_end, is_word_char, items, open_bracket, receiver_end,
    word_after, word_before,
};

/// Words that may stand in front of a type's name.
const TYPE_PREFIXES: &str = "mut dyn impl const readonly struct union class extends implements public private protected virtual final chan use";

/// A function counts as its result, and a type as its instances, so a call changes nothing.
#[derive(Clone, Default)]
pub(super) enum Value {
    /// One of the project's types, by its definition.
    Of(Place),
    Module(Module),
    /// A library's list, option, promise or the like, with what it holds.
    Holding(Box<Value>),
    Outside,
    #[default]
    Unknown,
}

impl Value {
    fn item(self) -> Self {
        match self {
            Self::Holding(item) => *item,
            _ => Self::Unknown,
        }
    }

    /// After `await`, `?` or the like, which may be applied to anything.
    fn unwrapped(self) -> Self {
        if matches!(self, Self::Holding(_)) { self.item() } else { self }
    }
}

impl Project {
    /// Of the chain of names, calls and indices that ends at `end`.
    pub(super) fn value_before(&self, file: &Rc<File>, end: usize) -> Value {
        self.deeper(|| {
            let (text, end) = (&*file.text, before_type_arguments(&file.text, end));
            match text[..end].chars().next_back() {
                Some('?') if file.family == Family::Rust => self.value_before(file, end - 1).item(),
                Some('?' | '!') => self.value_before(file, end - 1),
                Some('"' | '\'' | '`' | '/') => Value::Outside,
                Some(')' | ']' | '}') => open_bracket(text, end - 1)
                    .map(|open| self.bracketed(file, open..end))
                    .unwrap_or_default(),
                Some(last) if is_word_char(last) => {
                    self.value_of_word(file, word_before(text, end))
                }
                _ => Value::Unknown,
            }
        })
    }

    fn bracketed(&self, file: &Rc<File>, Range { start: open, end }: Range<usize>) -> Value {
        let (before, inner) = (&file.text[..open], open + 1..end - 1);
        let follows_a_value = before.ends_with(|it| is_word_char(it) || ")]>!".contains(it));
        match file.text.as_bytes()[open] {
            b'(' if file.family == Family::Go && before.ends_with('.') => self.type_in(file, inner),
            b'(' if follows_a_value => self.result(file, open, inner),
            b'(' => self.value_in(file, inner),
            b'[' if follows_a_value && !before.ends_with('!') => {
                match self.value_before(file, open) {
                    slice @ Value::Holding(_)
                        if file.text[inner.clone()].contains(':')
                            || file.text[inner].contains("..") =>
                    {
                        slice
                    }
                    other => other.item(),
                }
            }
            b'{' if matches!(file.family, Family::Rust | Family::Go) => {
                let end = before.trim_end().len();
                let start = chain_start(&file.text, end, file.family);
                if start < end {
                    self.type_in(
                        file,
                        file.text[..start].strip_suffix("[]").map_or(start, str::len)..end,
                    )
                } else {
                    Value::Unknown
                }
            }
            b'{' if file.family == Family::JavaScript => Value::Unknown,
            _ => Value::Outside,
        }
    }

    /// Of a call whose bracket opens at `open`.
    fn result(&self, file: &Rc<File>, open: usize, arguments: Range<usize>) -> Value {
        let callee = word_before(&file.text, before_type_arguments(&file.text, open));
        let owner = receiver_end(&file.text, callee.start, file.family)
            .map(|it| &file.text[word_before(&file.text, before_type_arguments(&file.text, it))]);
        let first = || items(&file.text, arguments.clone()).swap_remove(0);
        match (&file.text[callee.clone()], self.value_before(file, open)) {
            ("Some" | "Ok", _) => Value::Holding(self.value_in(file, first()).into()),
            ("new" | "make", _) if file.family == Family::Go => self.type_in(file, first()),
            ("cast", _) if file.family == Family::Python => self.type_in(file, first()),
            (_, Value::Outside) if owner.is_some_and(|it| is_among(it, TRANSPARENT_TYPES)) => {
                self.value_in(file, first())
            }
            // A library's function may give back anything, and its constructor cannot.
            (name, Value::Outside)
                if file.family != Family::Go
                    && !name.starts_with(char::is_uppercase)
                    && !matches!(name, "new" | "with_capacity" | "str" | "to_string") =>
            {
                Value::Unknown
            }
            (_, Value::Module(_)) => Value::Unknown,
            (_, value) => value,
        }
    }

    fn value_of_word(&self, file: &Rc<File>, word: Range<usize>) -> Value {
        let (text, receiver) = (
            file.text[word.clone()].trim_start_matches('$'),
            receiver_end(&file.text, word.start, file.family),
        );
        let own_type = || {
            file.nearest(ScopeKind::Type, word.start)
                .map(|it| self.owner_of(file, it))
                .unwrap_or_default()
        };
        let (is_path, is_go) = (
            file.family == Family::Rust && file.text[word.end..].starts_with("::"),
            file.family == Family::Go,
        );
        match (text, receiver) {
            (number, None) if number.starts_with(|it: char| it.is_ascii_digit()) => Value::Outside,
            ("crate" | "self" | "super", None) if is_path => self
                .rust_relative(file, file.scope_at(word.start), text)
                .map(Value::Module)
                .unwrap_or_default(),
            ("self" | "this" | "cls" | "Self" | "static", None) if !is_go => own_type(),
            ("super", None) | ("base", None)
                if text == "super" || file.family == Family::CSharp =>
            {
                match own_type() {
                    Value::Of(own) => self.bases(&own).first().cloned().unwrap_or(Value::Outside),
                    _ => Value::Unknown,
                }
            }
            ("None" | "null" | "nil" | "undefined", None) => Value::Unknown,
            (_, None) => self.value_of(&self.meaning_at(file, word)),
            (_, Some(end)) => {
                match (self.value_before(file, end), self.meaning_at(file, word.clone())) {
                    (_, found @ Meaning::Bound(_)) => self.value_of(&found),
                    (holder @ Value::Holding(_), _) if is_among(text, TAKING_METHODS) => {
                        holder.item()
                    }
                    (holder @ Value::Holding(_), _)
                        if matches!(text, "get" | "pop") && file.family != Family::Rust =>
                    {
                        holder.item()
                    }
                    (holder @ Value::Holding(_), _)
                        if is_among(text, KEEPING_METHODS) || matches!(text, "get" | "pop") =>
                    {
                        holder
                    }
                    (own @ Value::Of(_), _)
                        if matches!(
                            text,
                            "new"
                                | "clone"
                                | "default"
                                | "from"
                                | "to_owned"
                                | "await"
                                | "prototype"
                                | "__class__"
                        ) =>
                    {
                        own
                    }
                    (_, found) => self.value_of(&found),
                }
            }
        }
    }

    pub(super) fn value_of(&self, meaning: &Meaning) -> Value {
        match meaning {
            Meaning::Bound(place) => {
                self.memory.values.get((Rc::as_ptr(&place.file), place.span().start), || {
                    self.deeper(|| self.value_of_binding(place))
                })
            }
            Meaning::Module(module) => Value::Module(module.clone()),
            Meaning::Outside | Meaning::Unbound => Value::Outside,
            Meaning::Unknown => Value::Unknown,
        }
    }

    fn value_of_binding(&self, place: &Place) -> Value {
        let (file, name) = (&place.file, place.name());
        match (place.role(), place.own_kind()) {
            (_, Some(ScopeKind::Namespace)) => {
                return self.namespace(place).map(Value::Module).unwrap_or_default();
            }
            // An alias is what it stands for.
            (_, Some(_))
                if matches!(file.family, Family::Rust | Family::Go)
                    && place.before().ends_with("type")
                    && place.after().starts_with(['=', '<']) =>
            {
                return place
                    .own_scope()
                    .and_then(|it| file.scopes[it].bases.first())
                    .map(|it| self.type_in(file, range(*it)))
                    .unwrap_or_default();
            }
            (_, Some(_)) => return Value::Of(place.clone()),
            (Role::Module, _) => return self.source_of(place),
            (Role::Import, _) if place.is_definition() => {
                return self.value_of(&self.imported(place, place.text_of(name.original)));
            }
            (Role::ShorthandBind, _) => return self.value_of(&self.label(place)),
            _ => {}
        }
        let annotated = if range(name.hint).is_empty() {
            Value::Unknown
        } else {
            self.type_in(file, range(name.hint))
        };
        let is_in_a_pattern = file.family == Family::Rust && place.before().ends_with('(');
        match annotated {
            Value::Unknown if range(name.value).is_empty() => self.unassigned(place),
            Value::Unknown if is_in_a_pattern => self.value_in(file, range(name.value)).item(),
            Value::Unknown if matches!(place.text_of(name.hint), "" | "var" | "auto") => {
                self.value_in(file, range(name.value))
            }
            other => other,
        }
    }

    /// Of a loop's variable, or of an enum's variant.
    fn unassigned(&self, place: &Place) -> Value {
        let (file, line) = (&place.file, place.after().lines().next().unwrap_or_default());
        let is_after_an_index = file.family == Family::Go && place.before().ends_with(',');
        let looped =
            ["in ", "of ", ":= range "].iter().find_map(|it| line.strip_prefix(it)).filter(|_| {
                place.before().ends_with(',') == (file.family == Family::Go) || is_after_an_index
            });
        if let Some(rest) = looped {
            let start = rest.as_ptr().addr() - file.text.as_ptr().addr();
            let own = rest.trim_end().trim_end_matches(['{', ':']).trim_end();
            let length = items(own, 0..own.len())[0].end;
            return self.value_in(file, start..start + length).item();
        }
        match place.home().filter(|_| {
            place.role() == Role::Bind
                && place.is_member()
                && range(place.name().hint).is_empty()
                && place.word().starts_with(char::is_uppercase)
        }) {
            Some(scope) => self.owner_of(file, scope),
            None => Value::Unknown,
        }
    }

    /// Of a whole expression.
    pub(super) fn value_in(&self, file: &Rc<File>, Range { start, end }: Range<usize>) -> Value {
        let end = code_end(&file.text, end, file.family);
        let chain = chain_start(&file.text, end, file.family);
        match file.text.get(start..chain).map(str::trim) {
            Some("" | "new" | "&" | "*" | "&mut" | "&*" | "try") | None => {
                self.value_before(file, end)
            }
            Some("await") => self.value_before(file, end).unwrapped(),
            Some(cast) if cast.ends_with(" as") => self.type_in(file, chain..end),
            Some(literal) if literal.starts_with(['"', '\'', '`']) && chain == end => {
                Value::Outside
            }
            _ => Value::Unknown,
        }
    }

    /// Of what has the type that is written there.
    pub(super) fn type_in(&self, file: &Rc<File>, span: Range<usize>) -> Value {
        self.deeper(|| {
            let (text, end) = (&*file.text, span.end);
            let start = end
                - text[span]
                    .trim_start_matches(|it: char| it.is_whitespace() || ":->&*?\"<.".contains(it))
                    .len();
            let (rest, word) = (&text[start..end], word_after(&text[..end], start));
            let is_go = file.family == Family::Go;
            match &text[word.clone()] {
                "" if rest.starts_with('\'') && file.family == Family::Rust => {
                    self.type_in(file, word_after(&text[..end], start + 1).end..end)
                }
                "" if rest.starts_with('\'') && file.family == Family::Python => {
                    self.type_in(file, start + 1..end)
                }
                "" | "map" if is_go && rest.contains(']') && !rest.starts_with('(') => {
                    Value::Holding(
                        self.type_in(file, start + rest.find(']').unwrap_or(0) + 1..end).into(),
                    )
                }
                "" if rest.starts_with('[') && file.family == Family::Rust => {
                    Value::Holding(self.type_in(file, start + 1..end).into())
                }
                // The first of several results, which may have a name.
                "" if rest.starts_with('(') && is_go => {
                    let first = items(text, start + 1..end).swap_remove(0);
                    self.type_in(
                        file,
                        text[first.clone()]
                            .trim_end()
                            .rfind(' ')
                            .map_or(first.start, |it| first.start + it)
                            ..first.end,
                    )
                }
                "" => Value::Unknown,
                prefix if is_among(prefix, TYPE_PREFIXES) => self.type_in(file, word.end..end),
                _ => {
                    let is_something = |it: &Range<usize>| {
                        !matches!(
                            text[it.clone()].trim_matches([' ', '\n', '"', '\'']),
                            "None" | "null" | "undefined"
                        )
                    };
                    let options: Vec<_> =
                        items(text, start..end).into_iter().filter(is_something).collect();
                    match &options[..] {
                        [own, others @ ..]
                            if others.is_empty() || !text[own.end..].starts_with('|') =>
                        {
                            self.named_type(file, own.clone())
                        }
                        _ => Value::Unknown,
                    }
                }
            }
        })
    }

    /// As `a::B<C>` or `B[]`.
    fn named_type(&self, file: &Rc<File>, span: Range<usize>) -> Value {
        let own = file.text[span.clone()].trim_start();
        let path = own
            [..own.find(|it| !is_word_char(it) && !".:\\".contains(it)).unwrap_or(own.len())]
            .trim_end_matches(['.', ':']);
        let end = span.end - own.len() + path.len();
        let (word, rest) = (word_before(&file.text, end), &file.text[end..span.end]);
        let arguments = if rest.starts_with(['<', '[']) {
            items(&file.text, end + 1..span.end)
        } else {
            Vec::new()
        };
        let mut arguments = arguments.into_iter().filter(|it| {
            let argument = &file.text[it.clone()];
            let is_lifetime = file.family == Family::Rust && argument.starts_with('\'');
            !argument.trim().is_empty() && !is_lifetime
        });
        let name = &file.text[word.clone()];
        if word.is_empty() || is_among(name, VAGUE_TYPES) {
            return Value::Unknown;
        }
        let argument = if name.to_lowercase().contains("map")
            || matches!(name, "dict" | "Dict" | "Record" | "Dictionary")
        {
            arguments.next_back()
        } else {
            arguments.next()
        };
        let value = match (self.value_of_word(file, word.clone()), argument) {
            (own @ Value::Of(_), _) | (own, None) => own,
            (_, Some(argument)) if is_among(name, TRANSPARENT_TYPES) => {
                self.type_in(file, argument)
            }
            (Value::Outside | Value::Holding(_), Some(argument)) => {
                Value::Holding(self.type_in(file, argument).into())
            }
            _ => Value::Unknown,
        };
        if rest.trim_end().ends_with("[]") { Value::Holding(value.into()) } else { value }
    }

    /// The type whose members a scope defines.
    pub(super) fn owner_of(&self, file: &Rc<File>, scope: usize) -> Value {
        let name = range(file.scopes[scope].name);
        match file
            .place_at(name.start)
            .filter(|it| !name.is_empty() && it.is_binding())
            .or(file.title(scope))
        {
            Some(own) => Value::Of(own),
            // Its own members do not say what it is.
            None if file.family.has_bare_members() && !name.is_empty() => {
                let word = &file.text[word_after(&file.text, name.start)];
                let outside = file.outward(Some(scope)).nth(1);
                self.value_of(
                    &self
                        .deeper(|| self.bare_in(file, outside, name.start, word, Usage::Qualifier)),
                )
            }
            None => self.type_in(file, name),
        }
    }
}
