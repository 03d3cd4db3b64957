//! What the host asks the parser about a text, and the answers.
//!
//! The parser is a WebAssembly module, so these values cross to and from it as postcard.

mod wit;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Bytes of the text.
pub type Span = std::ops::Range<usize>;

#[derive(Serialize, Deserialize)]
pub enum Request<'a> {
    /// Compiles the language's query, which `Outline` and `Features` need. The answer is `()`.
    LoadQuery(&'a str),
    /// The answer is an [`Outline`].
    Outline(&'a str),
    /// The answer is a list of [`Fault`]s. It has those that the query marks, if that is loaded.
    Faults(&'a str),
    /// The answer is a list of [`Feature`]s with their spans, in the order of the text.
    Features(&'a str),
    /// Compiles the query that `Names` needs. The answer is `()`.
    LoadNamesQuery(&'a str),
    /// With the text come the words whose uses are wanted. The answer is [`Names`].
    Names(&'a str, Vec<&'a str>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// Each is followed by its members.
    pub items: Vec<Item>,
    pub comments: Vec<Span>,
    pub attributes: Vec<Span>,
}

/// A definition, or with the kind `code` any other statement.
#[derive(Serialize, Deserialize)]
pub struct Item {
    pub kind: Cow<'static, str>,
    /// How many items it lies in.
    pub depth: u8,
    pub span: Span,
    pub name: Span,
    /// The type that a method belongs to, if it is defined outside that type.
    pub owner: Span,
    /// What sets it apart from others of its name.
    pub detail: Span,
}

/// A syntax error.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub problem: Problem,
    pub span: Span,
    /// What is missing, or the bracket that has no partner.
    pub token: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Problem {
    Unexpected,
    Missing,
    Unclosed,
    Unopened,
}

/// What a language's query marks at any depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Feature {
    Comment,
    String,
    Reference,
    Command,
}

/// What a text binds, and where it uses some words.
#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    /// In order of their starts, each before those inside it.
    pub scopes: Vec<Scope>,
    /// In the order of the text.
    pub names: Vec<Name>,
}

#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    pub span: Span,
    pub name: Span,
    /// The types that a type inherits from or implements.
    pub bases: Vec<Span>,
}

/// Of two with the same span, the earlier kind is the outer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ScopeKind {
    Namespace,
    Type,
    Block,
}

/// `common/languages/queries/README.md` says what its parts are. Those that it lacks are empty.
#[derive(Serialize, Deserialize)]
pub struct Name {
    pub role: NameRole,
    pub span: Span,
    pub hint: Span,
    pub value: Span,
    pub owner: Span,
    pub source: Span,
    pub original: Span,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum NameRole {
    Use,
    Bind,
    Define,
    Field,
    Import,
    Original,
    Module,
    Wildcard,
    Outer,
    Label,
    Shorthand,
    ShorthandBind,
    Ignore,
}
