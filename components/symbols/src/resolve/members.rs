//! The members of types, and what types inherit.

use std::rc::Rc;

use holdall_sdk::host::syntax::ScopeKind;

use super::values::Value;
use super::{Meaning, Usage};
use crate::file::{File, Place, range};
use crate::project::Project;
use crate::rules::Family;
use crate::scan::{folder_of, items, word_before};

/// Bases that bring no members worth asking about.
const EMPTY_BASES: [&str; 5] = ["object", "ABC", "abc.ABC", "Generic", "Protocol"];

impl Project {
    pub(super) fn member(&self, owner: &Place, word: &str, usage: Usage) -> Meaning {
        let (line, has_outside_base) = self.ancestry(owner);
        let own = line.iter().flat_map(|it| self.own_members(it, word));
        let found: Vec<_> = own.collect();
        let is_likely = |it: &&Place| {
            !owner.file.family.keeps_fields_apart() || it.is_function() == (usage == Usage::Called)
        };
        let is_annotated =
            |it: &&Place| it.home() == found[0].home() && !range(it.name().hint).is_empty();
        match found.iter().filter(is_likely).find(is_annotated).or(found.iter().find(is_likely)).or(
            found.first().filter(|it| {
                !it.is_function() && it.word().starts_with(char::is_uppercase)
                    || owner.file.family != Family::Rust
            }),
        ) {
            Some(member) => Meaning::Bound(member.clone()),
            // A Rust type has what it derefs to.
            None if has_outside_base && owner.file.family != Family::Rust => Meaning::Outside,
            None => Meaning::Unknown,
        }
    }

    /// A type and all that it inherits from, the nearest first, and whether a library's type is among those.
    pub(super) fn ancestry(&self, owner: &Place) -> (Vec<Place>, bool) {
        let (mut all, mut has_outside_base, mut next) = (vec![owner.clone()], false, 0);
        while let Some(own) = all.get(next).cloned() {
            for base in self.bases(&own).iter() {
                match base {
                    Value::Of(base) if !all.contains(base) => all.push(base.clone()),
                    Value::Outside | Value::Holding(_) => has_outside_base = true,
                    _ => {}
                }
            }
            next += 1;
        }
        (all, has_outside_base)
    }

    pub(super) fn bases(&self, owner: &Place) -> Rc<Vec<Value>> {
        self.memory.bases.get((Rc::as_ptr(&owner.file), owner.span().start), || {
            let mut scopes =
                Vec::from_iter(owner.own_scope().map(|it| (Rc::clone(&owner.file), it)));
            for file in self
                .extending_files(owner, owner.word())
                .iter()
                .filter(|_| owner.file.family != Family::Go)
            {
                let extends = |it: &usize| {
                    !file.scopes[*it].bases.is_empty()
                        && file.title(*it).is_none()
                        && self.is_scope_of(file, *it, owner)
                };
                scopes
                    .extend((0..file.scopes.len()).filter(extends).map(|it| (Rc::clone(file), it)));
            }
            Rc::new(scopes.iter().flat_map(|(file, scope)| self.bases_in(file, *scope)).collect())
        })
    }

    /// Those that one scope names.
    pub(super) fn bases_in(&self, file: &Rc<File>, scope: usize) -> Vec<Value> {
        let listed = file.scopes[scope].bases.iter().flat_map(|it| items(&file.text, range(*it)));
        let each = listed
            .flat_map(|it| {
                [
                    Some(it.clone()),
                    file.text[it.clone()].find(" implements ").map(|at| it.start + at..it.end),
                ]
            })
            .flatten();
        let has_members = |it: &std::ops::Range<usize>| {
            !EMPTY_BASES.contains(
                &file.text[it.clone()]
                    .split('[')
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("t.")
                    .trim_start_matches("typing."),
            )
        };
        each.filter(has_members).map(|it| self.type_in(file, it)).collect()
    }

    /// The definitions of a word in a type itself.
    pub(super) fn own_members(&self, owner: &Place, word: &str) -> Vec<Place> {
        let mut files = self.extending_files(owner, word);
        files.retain(|it| !Rc::ptr_eq(it, &owner.file));
        files.insert(0, Rc::clone(&owner.file));
        let is_own = |it: &Place| match it.home() {
            _ if !it.is_binding() || !it.is_member() => false,
            _ if it.has_owner() => self.owner(it).is_some_and(|it| self.is_same_type(&it, owner)),
            home => home.is_some_and(|scope| self.is_scope_of(&it.file, scope, owner)),
        };
        files.iter().flat_map(|it| it.places(word).filter(is_own)).collect()
    }

    /// The type that a definition is a member of, if that is the project's.
    pub(crate) fn owner(&self, member: &Place) -> Option<Place> {
        let (file, owner) = (&member.file, range(member.name().owner));
        let value = match member.home() {
            _ if file.family == Family::JavaScript && member.has_owner() => {
                match self.meaning_at(file, word_before(&file.text, owner.end)) {
                    Meaning::Bound(owner) => return Some(owner),
                    _ => return None,
                }
            }
            _ if member.has_owner() => self.type_in(file, owner),
            home => self.owner_of(file, home.filter(|_| member.is_member())?),
        };
        if let Value::Of(owner) = value { Some(owner) } else { None }
    }

    fn is_scope_of(&self, file: &Rc<File>, scope: usize, owner: &Place) -> bool {
        let own = &file.scopes[scope];
        let may_be = file.text[range(own.name)].contains(owner.word())
            || file.title(scope).as_ref() == Some(owner);
        own.kind == ScopeKind::Type
            && may_be
            && matches!(self.owner_of(file, scope), Value::Of(it) if self.is_same_type(&it, owner))
    }

    pub(super) fn is_same_type(&self, one: &Place, other: &Place) -> bool {
        one == other || one.word() == other.word() && self.symbol(one) == self.symbol(other)
    }

    /// The files that have a word and may add to a type.
    fn extending_files(&self, owner: &Place, word: &str) -> Vec<Rc<File>> {
        let family = owner.file.family;
        let may_extend = match family {
            Family::Python | Family::JavaScript | Family::Jvm | Family::Php => false,
            Family::C => !owner.before().ends_with("struct") && !owner.before().ends_with('}'),
            _ => true,
        };
        if !may_extend {
            return Vec::new();
        }
        let naming = self.paths_with(owner.word());
        let is_near =
            |path: &str| family != Family::Go || folder_of(path) == folder_of(&owner.file.path);
        self.files_with(word, |path| {
            is_near(path) && naming.binary_search_by(|it| it.as_str().cmp(path)).is_ok()
        })
        .into_iter()
        .filter(|it| it.family == family)
        .collect()
    }
}
