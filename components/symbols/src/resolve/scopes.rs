//! Looking a bare name up, from the innermost scope outwards.

use std::rc::Rc;

use holdall_sdk::host::syntax::{Role, ScopeKind};

use super::modules::Module;
use super::values::Value;
use super::{Meaning, Usage};
use crate::file::{File, Place, range};
use crate::project::Project;
use crate::rules::{Family, Reach};
use crate::scan::folder_of;

impl Project {
    pub(super) fn bare(&self, file: &Rc<File>, at: usize, word: &str, usage: Usage) -> Meaning {
        self.bare_in(file, file.scope_at(at), at, word, usage)
    }

    pub(super) fn bare_in(
        &self,
        file: &Rc<File>,
        innermost: Option<usize>,
        at: usize,
        word: &str,
        usage: Usage,
    ) -> Meaning {
        for scope in file.outward(innermost) {
            let kind = file.scopes[scope].kind;
            if file.places(word).any(|it| it.role() == Role::Outer && it.home() == Some(scope)) {
                continue;
            }
            // A Python class's names are seen in its body, and in the heads of its methods.
            let is_in_python_class = file.family == Family::Python && innermost == Some(scope);
            let is_visible = |it: &Place| match it.role() {
                // A constructor's parameter that is also a field.
                Role::Field => {
                    it.file.scope_at(it.span().start) == Some(scope)
                        && it.before().ends_with(|it| it != '.')
                }
                _ if it.home() != Some(scope) || !fits(it, usage, at) => false,
                _ if kind == ScopeKind::Type => {
                    it.is_type_parameter() || is_in_python_class && it.span().end < at
                }
                _ => kind != ScopeKind::Block || has_started(it, at),
            };
            let visible: Vec<_> = file
                .places(word)
                .filter(|it| it.is_binding() && !it.has_owner() && is_visible(it))
                .collect();
            if let Some(binding) = visible
                .iter()
                .rfind(|it| kind == ScopeKind::Block && it.span().start < at)
                .or(preferred(&visible, usage))
            {
                return self.through_imports(binding.clone());
            }
            let found = match kind {
                ScopeKind::Type if file.family.has_bare_members() => {
                    match self.owner_of(file, scope) {
                        Value::Of(owner) => self.member(&owner, word, usage),
                        _ => file
                            .places(word)
                            .find(|it| it.is_binding() && it.home() == Some(scope))
                            .map(Meaning::Bound)
                            .unwrap_or_default(),
                    }
                }
                _ => self.through_wildcards(file, Some(scope), word, usage),
            };
            match found {
                Meaning::Bound(_) | Meaning::Module(_) => return found,
                _ if kind == ScopeKind::Namespace && file.family == Family::Rust => {
                    return self.global(file, word, usage);
                }
                _ => {}
            }
        }
        match self.bound_in(file, None, word, usage, at) {
            Meaning::Unknown => self.global(file, word, usage),
            found => found,
        }
    }

    /// What a file or a namespace has by this name. `at` is where that is asked, if it is in the same file.
    pub(super) fn bound_in(
        &self,
        file: &Rc<File>,
        scope: Option<usize>,
        word: &str,
        usage: Usage,
        at: usize,
    ) -> Meaning {
        let own: Vec<_> = file
            .places(word)
            .filter(|it| {
                it.is_binding() && !it.has_owner() && it.home() == scope && fits(it, usage, at)
            })
            .collect();
        match preferred(&own, usage) {
            Some(binding) => self.through_imports(binding.clone()),
            None => self.through_wildcards(file, scope, word, usage),
        }
    }

    /// A name that is assigned to may be that of a scope further out.
    pub(super) fn rebound(&self, place: &Place) -> Place {
        let is_outer = place.home().is_some()
            && place
                .file
                .places(place.word())
                .any(|it| it.role() == Role::Outer && it.home() == place.home());
        let is_ruby_block = place.file.family == Family::Ruby
            && place.after().starts_with('=')
            && place.home().is_some_and(|it| place.file.title(it).is_none());
        let outside = place
            .home()
            .map(|it| place.file.scopes[it].span.start as usize)
            .filter(|_| is_outer || is_ruby_block);
        match outside.map(|start| {
            self.bare(
                &place.file,
                if is_outer { place.span().start } else { start.saturating_sub(1) },
                place.word(),
                Usage::Plain,
            )
        }) {
            Some(Meaning::Bound(outer)) => outer,
            _ => place.clone(),
        }
    }

    /// An import that keeps its name means what it imports.
    pub(super) fn through_imports(&self, binding: Place) -> Meaning {
        match binding.role() {
            Role::Import if !binding.is_definition() => {
                match self.imported(&binding, binding.word()) {
                    // What a module exports by default has the name that the import gives it.
                    Meaning::Unknown
                        if binding.before().ends_with("import")
                            && binding.file.family == Family::JavaScript =>
                    {
                        Meaning::Bound(binding)
                    }
                    found => found,
                }
            }
            _ => Meaning::Bound(binding),
        }
    }

    fn through_wildcards(
        &self,
        file: &Rc<File>,
        scope: Option<usize>,
        word: &str,
        usage: Usage,
    ) -> Meaning {
        let mut found = file
            .places("*")
            .filter(|it| it.home() == scope)
            .map(|it| self.inside(&self.source_of(&it), word, usage));
        found.find(|it| matches!(it, Meaning::Bound(_) | Meaning::Module(_))).unwrap_or_default()
    }

    /// What other files let a file see without an import.
    fn global(&self, file: &Rc<File>, word: &str, usage: Usage) -> Meaning {
        let found = match file.family.reach() {
            Reach::Package => {
                let own = Module::Package(
                    file.family,
                    if file.family == Family::Go {
                        folder_of(&file.path).into()
                    } else {
                        file.package.clone()
                    },
                );
                self.exported(&own, word, usage)
            }
            Reach::Everywhere => self.nearest_global(file, word),
            Reach::File if usage == Usage::Macro => self.nearest_global(file, word),
            Reach::File => self
                .package_named(file, word)
                .filter(|_| usage == Usage::Qualifier)
                .map(Meaning::Module)
                .unwrap_or_default(),
        };
        match found {
            Meaning::Unknown => Meaning::Unbound,
            found => found,
        }
    }

    /// Of namesakes, that in the file's own namespace, or else in one that the file names.
    fn nearest_global(&self, file: &Rc<File>, word: &str) -> Meaning {
        let all = self.memory.globals.get((file.family, word.into()), || {
            let files =
                self.files_with(word, |_| true).into_iter().filter(|it| it.family == file.family);
            let is_global = |it: &Place| {
                it.is_binding()
                    && it.role() != Role::Import
                    && !it.is_local()
                    && !it.is_member()
                    && !is_private_to_file(it)
            };
            Rc::new(
                files
                    .flat_map(|it| it.places(word).filter(is_global).collect::<Vec<_>>())
                    .filter(|it| file.family != Family::Rust || is_macro(it))
                    .collect(),
            )
        });
        let nearness = |it: &&Place| {
            (
                it.file.package == file.package,
                file.text.contains(&it.file.package),
                it.own_scope().is_some(),
                folder_of(&it.file.path) == folder_of(&file.path),
            )
        };
        all.iter().rev().max_by_key(nearness).cloned().map(Meaning::Bound).unwrap_or_default()
    }
}

/// As C's `static` makes it, and what a C file defines for itself.
pub(super) fn is_private_to_file(place: &Place) -> bool {
    let (file, is_header) =
        (&place.file, place.file.path.rsplit('.').next().is_some_and(|it| it.starts_with('h')));
    let is_marked = |it: Place| {
        let head = it.before().rsplit([';', '}', '/']).next().unwrap_or_default();
        it.is_binding()
            && !it.is_local()
            && !it.is_member()
            && (head.split_whitespace().any(|it| matches!(it, "static" | "typedef"))
                || head.ends_with("#define")
                || it.own_scope().is_some())
    };
    file.family == Family::C && !is_header && file.places(place.word()).any(is_marked)
}

fn is_macro(place: &Place) -> bool {
    place.before().ends_with("macro_rules!")
}

/// Whether a use of this form, at `at`, can mean the binding.
fn fits(binding: &Place, usage: Usage, at: usize) -> bool {
    let is_variable = matches!(binding.role(), Role::Bind | Role::ShorthandBind)
        && binding.own_scope().is_none()
        && !binding.is_type_parameter();
    match (binding.file.family, usage) {
        // `use a::a` does not speak of itself.
        (Family::Rust, _) if binding.role() == Role::Import => {
            binding.file.text.get(at..binding.span().start).is_none_or(|it| it.contains(';'))
        }
        (Family::Rust, Usage::Qualifier) => !is_variable && !binding.is_function(),
        (Family::Rust, _) => (usage == Usage::Macro) == is_macro(binding),
        (Family::Jvm, Usage::Called) => !is_variable || !binding.file.path.ends_with(".java"),
        (Family::Php, _) => binding
            .file
            .text
            .get(..at)
            .is_none_or(|it| it.ends_with('$') == binding.before().ends_with('$')),
        _ => true,
    }
}

fn preferred(bindings: &[Place], usage: Usage) -> Option<&Place> {
    let is_likely =
        |it: &&Place| (it.own_kind() == Some(ScopeKind::Namespace)) == (usage == Usage::Qualifier);
    // `Name = None` stands in for an import that has failed, and a constant may share its name with a type.
    bindings.iter().filter(is_likely).min_by_key(|it| it.role() == Role::Bind).or(bindings.first())
}

/// Whether a local name is in force at `at`.
fn has_started(binding: &Place, at: usize) -> bool {
    let (name, end) = (binding.name(), binding.span().end);
    let is_own_default = binding.before().ends_with(['(', ','])
        && binding.file.text.get(end..at).is_some_and(|it| it.trim() == "=");
    match binding.role() {
        _ if range(name.hint).contains(&at)
            && !binding.is_type_parameter()
            && binding.role() != Role::Define =>
        {
            false
        }
        Role::Bind | Role::ShorthandBind
            if binding.file.family.has_ordered_locals() && !binding.is_type_parameter() =>
        {
            // In `for a in a` and `a, b := f(a)` it has no value of its own to go by.
            let between = binding.file.text.get(end..at).unwrap_or_default();
            let is_in_own_statement = !between.contains(['\n', ';', '{', '>', '|'])
                && (between.contains(" in ") || between.contains('='));
            at >= end.max(name.value.end as usize) && !is_in_own_statement
        }
        _ => !is_own_default,
    }
}
