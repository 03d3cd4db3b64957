//! A parsed file, and the places in it that have names.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use holdall_sdk::host::syntax::{self, Name, Role, Scope, ScopeKind, Span};
use holdall_sdk::{Result, show};
use holdall_text::lines::first_chars;

use crate::rules::Family;
use crate::scan::names_in;

const SHOWN_CHARS: usize = 200;

pub(crate) struct File {
    /// From the top of the project.
    pub(crate) path: String,
    /// As results show it.
    pub(crate) shown: String,
    pub(crate) family: Family,
    pub(crate) text: String,
    /// What follows `package` or `namespace` at the start of a line, if anything does.
    pub(crate) package: String,
    pub(crate) scopes: Vec<Scope>,
    parents: Vec<Option<usize>>,
    names: Vec<Name>,
    /// The indices of the names, by their words. A wildcard's is `*`.
    by_word: HashMap<String, Vec<usize>>,
    /// For each scope, the index of the name that it defines.
    titles: Vec<Option<usize>>,
    line_starts: Vec<usize>,
}

/// A name in a file.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) file: Rc<File>,
    index: usize,
}

pub(crate) fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl File {
    pub(crate) fn parse(
        path: &str,
        shown: String,
        language: &str,
        text: String,
        wanted: &[String],
    ) -> Result<Self> {
        let (syntax::Names { scopes, names }, family) =
            (syntax::names_of(language, &text, wanted)?, Family::of(language));
        let mut open = Vec::<usize>::new();
        let parent = |(index, scope): (usize, &Scope)| {
            open.truncate(
                open.iter()
                    .rposition(|it| scopes[*it].span.end >= scope.span.end)
                    .map_or(0, |it| it + 1),
            );
            let parent = open.last().copied();
            open.push(index);
            parent
        };
        let parents = scopes.iter().enumerate().map(parent).collect();
        let mut by_word = HashMap::<_, Vec<_>>::new();
        for (index, name) in names.iter().enumerate() {
            let word = match &text[range(name.span)] {
                _ if name.role == Role::Wildcard => "*",
                path if family == Family::Go && name.role == Role::Module => go_package(path),
                word => word.trim_start_matches('#'),
            };
            by_word.entry(word.to_owned()).or_default().push(index);
        }
        let package = text.lines().find_map(|it| {
            it.strip_prefix("package ")
                .or(it.strip_prefix("namespace "))?
                .split([' ', ';', '{'])
                .next()
        });
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|it| it.0 + 1)).collect();
        let (package, titles) = (package.unwrap_or_default().into(), vec![None; scopes.len()]);
        let mut own = Self {
            path: path.into(),
            shown,
            family,
            text,
            package,
            scopes,
            parents,
            names,
            by_word,
            titles,
            line_starts,
        };
        for (index, name) in own.names.iter().enumerate() {
            // A function may be the value of a variable.
            let scope = match name.role {
                Role::Define => own.scope_at(name.span.start as usize),
                _ => own
                    .scope_at(name.value.start as usize)
                    .filter(|it| range(own.scopes[*it].span) == range(name.value)),
            };
            if let Some(scope) = scope {
                own.titles[scope].get_or_insert(index);
            }
        }
        Ok(own)
    }

    /// The innermost.
    pub(crate) fn scope_at(&self, at: usize) -> Option<usize> {
        let last = self.scopes.partition_point(|it| it.span.start as usize <= at).checked_sub(1);
        self.outward(last).find(|it| at < self.scopes[*it].span.end as usize)
    }

    /// A scope, and those around it.
    pub(crate) fn outward(&self, scope: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |it| self.parents[*it])
    }

    pub(crate) fn nearest(&self, kind: ScopeKind, at: usize) -> Option<usize> {
        self.outward(self.scope_at(at)).find(|it| self.scopes[*it].kind == kind)
    }

    pub(crate) fn places<'a>(
        self: &'a Rc<Self>,
        word: &str,
    ) -> impl DoubleEndedIterator<Item = Place> + use<'a> {
        self.by_word.get(word).into_iter().flatten().map(|index| self.place(*index))
    }

    pub(crate) fn all_places(self: &Rc<Self>) -> impl Iterator<Item = Place> {
        (0..self.names.len()).map(|index| self.place(index))
    }

    pub(crate) fn place_at(self: &Rc<Self>, start: usize) -> Option<Place> {
        self.names
            .binary_search_by_key(&start, |it| it.span.start as usize)
            .ok()
            .map(|it| self.place(it))
    }

    /// The name that a scope defines.
    pub(crate) fn title(self: &Rc<Self>, scope: usize) -> Option<Place> {
        self.titles[scope].map(|it| self.place(it))
    }

    fn place(self: &Rc<Self>, index: usize) -> Place {
        Place { file: Rc::clone(self), index }
    }

    /// The names of a scope and of those around it, the outermost first.
    pub(crate) fn titles_from(&self, scope: Option<usize>) -> Vec<&str> {
        let spans = |scope: usize| match self.titles[scope].map(|it| &self.names[it]) {
            Some(name) => [name.span, name.owner],
            None => [self.scopes[scope].name, Span { start: 0, end: 0 }],
        };
        let mut all: Vec<_> = self
            .outward(scope)
            .flat_map(spans)
            .filter_map(|it| names_in(&self.text[range(it)]).pop())
            .collect();
        all.reverse();
        all
    }

    /// From 1.
    pub(crate) fn line_of(&self, at: usize) -> usize {
        self.line_starts.partition_point(|it| *it <= at)
    }

    /// The line around a position, cut to a length that can be shown.
    pub(crate) fn line_around(&self, at: usize) -> &str {
        let start = self.line_starts[self.line_of(at) - 1]
            .max(self.text.floor_char_boundary(at.saturating_sub(SHOWN_CHARS / 2)));
        first_chars(&self.text[start..], SHOWN_CHARS).lines().next().unwrap_or_default().trim()
    }
}

/// The name by which an import's path is known.
fn go_package(path: &str) -> &str {
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    path.trim_matches('"').rsplit(['/', '.', '-']).find(|it| !is_version(it)).unwrap_or(path)
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.file, &other.file) && self.index == other.index
    }
}

impl Place {
    pub(crate) fn name(&self) -> &Name {
        &self.file.names[self.index]
    }

    pub(crate) fn role(&self) -> Role {
        self.name().role
    }

    /// Without the `#` of a private member.
    pub(crate) fn span(&self) -> Range<usize> {
        let Range { start, end } = range(self.name().span);
        start + usize::from(self.file.text[start..].starts_with('#'))..end
    }

    pub(crate) fn word(&self) -> &str {
        &self.file.text[self.span()]
    }

    pub(crate) fn text_of(&self, span: Span) -> &str {
        &self.file.text[range(span)]
    }

    /// The code in front of it.
    pub(crate) fn before(&self) -> &str {
        self.file.text[..self.span().start].trim_end()
    }

    /// The code after it.
    pub(crate) fn after(&self) -> &str {
        self.file.text[self.span().end..].trim_start()
    }

    pub(crate) fn line(&self) -> usize {
        self.file.line_of(self.span().start)
    }

    /// As `path:line`.
    pub(crate) fn address(&self) -> String {
        format!("{}:{}", show::path(&self.file.shown), self.line())
    }

    pub(crate) fn is_binding(&self) -> bool {
        matches!(
            self.role(),
            Role::Bind
                | Role::Define
                | Role::Field
                | Role::Import
                | Role::Module
                | Role::ShorthandBind
        )
    }

    /// Whether it gives a name of its own to something, and does not just bring one in.
    pub(crate) fn is_definition(&self) -> bool {
        match self.role() {
            Role::Import => !["", self.word()].contains(&self.text_of(self.name().original)),
            Role::Module => {
                !self
                    .text_of(self.name().source)
                    .trim_matches('"')
                    .ends_with(self.word().trim_matches('"'))
                    || self.file.family == Family::JavaScript
            }
            _ => self.is_binding(),
        }
    }

    /// The scope that it is bound in. None for the file's.
    pub(crate) fn home(&self) -> Option<usize> {
        let (file, at) = (&self.file, self.span().start);
        match self.role() {
            Role::Define => file.outward(file.scope_at(at)).nth(1),
            Role::Field => file.nearest(ScopeKind::Type, at).or(file.scope_at(at)),
            _ => file.scope_at(at),
        }
    }

    pub(crate) fn home_kind(&self) -> Option<ScopeKind> {
        self.home().map(|it| self.file.scopes[it].kind)
    }

    /// The type or namespace that it names.
    pub(crate) fn own_scope(&self) -> Option<usize> {
        let before = self.file.scopes.partition_point(|it| it.span.start <= self.name().span.start);
        let is_named = |it: &usize| range(self.file.scopes[*it].name) == self.span();
        self.file.outward(before.checked_sub(1)).find(is_named)
    }

    pub(crate) fn own_kind(&self) -> Option<ScopeKind> {
        self.own_scope().map(|it| self.file.scopes[it].kind)
    }

    pub(crate) fn is_function(&self) -> bool {
        self.role() == Role::Define && self.own_scope().is_none()
    }

    pub(crate) fn has_owner(&self) -> bool {
        !range(self.name().owner).is_empty()
    }

    /// As `T` in `struct A<T>`.
    pub(crate) fn is_type_parameter(&self) -> bool {
        let Some(home) = self
            .home()
            .filter(|_| self.role() == Role::Bind && self.before().ends_with(['<', ',', '[']))
        else {
            return false;
        };
        let head = self
            .file
            .text
            .get(self.file.scopes[home].span.start as usize..self.span().start)
            .unwrap_or_default();
        head.contains(['<', '[']) && !head.contains(['{', '('])
    }

    pub(crate) fn is_member(&self) -> bool {
        self.has_owner() || self.home_kind() == Some(ScopeKind::Type) && !self.is_type_parameter()
    }

    pub(crate) fn is_local(&self) -> bool {
        self.is_type_parameter() || self.home_kind() == Some(ScopeKind::Block) && !self.has_owner()
    }

    /// With the names around it, the outermost first.
    pub(crate) fn full_name(&self) -> Vec<&str> {
        let owner = names_in(self.text_of(self.name().owner)).pop();
        self.file.titles_from(self.home()).into_iter().chain(owner).chain([self.word()]).collect()
    }
}
