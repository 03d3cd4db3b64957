//! Which definitions are of one thing, and so must be renamed together.

use holdall_sdk::host::syntax::{Role, ScopeKind};

use super::scopes::is_private_to_file;
use super::values::Value;
use super::{Meaning, Usage};
use crate::file::Place;
use crate::project::Project;
use crate::rules::{Family, Reach};
use crate::scan::folder_of;

/// Equal for all that define one name in one scope, such as overloads, or a declaration and its body.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    home: Home,
    name: String,
    /// What tells it from a namesake in its scope: where it starts, or its kind.
    variant: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Home {
    /// A file, and a scope in it.
    Scope(String, Option<usize>),
    Package(Family, String),
    Type(Box<Symbol>),
}

impl Project {
    pub(crate) fn symbol(&self, place: &Place) -> Symbol {
        let (file, is_rust) = (&place.file, place.file.family == Family::Rust);
        let in_scope = || Home::Scope(file.path.clone(), place.home());
        let (home, variant) = match file.family.reach() {
            _ if place.is_member() => {
                let owner = self.deeper(|| {
                    self.owner(place)
                        .filter(|it| it != place)
                        .map(|it| Home::Type(self.symbol(&it).into()))
                });
                // Two traits may give a type methods of one name.
                let implements = is_rust
                    && place.home().is_some_and(|it| {
                        file.title(it).is_none() && !file.scopes[it].bases.is_empty()
                    });
                (
                    owner.filter(|_| !implements).unwrap_or_else(in_scope),
                    usize::from(file.family.keeps_fields_apart() && place.is_function()),
                )
            }
            _ if place.is_local()
                && is_rust
                && matches!(place.role(), Role::Bind | Role::ShorthandBind)
                && !place.before().ends_with('(') =>
            {
                (in_scope(), place.line())
            }
            _ if place.is_local()
                || place.role() == Role::Import
                || place.role() == Role::Module
                || is_private_to_file(place) =>
            {
                (in_scope(), 0)
            }
            Reach::File => {
                (in_scope(), usize::from(is_rust && place.own_kind() == Some(ScopeKind::Namespace)))
            }
            _ if file.family == Family::Go => (
                Home::Package(file.family, format!("{} {}", folder_of(&file.path), file.package)),
                0,
            ),
            _ => (Home::Package(file.family, file.package.clone()), 0),
        };
        Symbol { home, name: place.word().into(), variant }
    }

    /// The members that this one overrides or implements. `namesakes` are the other definitions of its name.
    pub(crate) fn overridden(&self, member: &Place, namesakes: &[Place]) -> Vec<Place> {
        let Some(scope) =
            member.home().filter(|_| member.is_member()).or(member.has_owner().then_some(0))
        else {
            return Vec::new();
        };
        let (file, word) = (&member.file, member.word());
        let bases = match (file.family, self.owner(member)) {
            (Family::Go, Some(owner)) => {
                return namesakes
                    .iter()
                    .filter(|it| member.is_function() && self.satisfies(&owner, it))
                    .cloned()
                    .collect();
            }
            (Family::Rust, _) | (_, None) if !member.has_owner() => self.bases_in(file, scope),
            (_, owner) => owner.map(|it| self.bases(&it).to_vec()).unwrap_or_default(),
        };
        let is_alike = |it: &Place| {
            !file.family.keeps_fields_apart() || it.is_function() == member.is_function()
        };
        let inherited = |base: &Value| match base {
            Value::Of(base) => self
                .ancestry(base)
                .0
                .iter()
                .flat_map(|it| self.own_members(it, word))
                .filter(is_alike)
                .collect(),
            _ => Vec::new(),
        };
        bases.iter().flat_map(inherited).collect()
    }

    /// Whether a Go type has every method of the interface that `method` is in.
    fn satisfies(&self, owner: &Place, method: &Place) -> bool {
        let is_abstract = |it: &Place| it.is_function() && !it.has_owner() && it.is_member();
        let Some(interface) = self.owner(method).filter(|it| is_abstract(method) && it != owner)
        else {
            return false;
        };
        let has_all = |part: &Place| {
            let mut methods = part.file.all_places().filter(|it| {
                it.role() == Role::Define && it.home() == part.own_scope() && is_abstract(it)
            });
            methods.all(|it| {
                matches!(
                    self.member(owner, it.word(), Usage::Called),
                    Meaning::Bound(_) | Meaning::Outside
                )
            })
        };
        self.ancestry(&interface).0.iter().all(has_all)
    }

    /// Whether a library may know a member by its name: its type inherits from one of a library's, or implements one.
    pub(crate) fn may_override_a_library(&self, member: &Place) -> bool {
        match (member.file.family, member.home()) {
            _ if !member.is_member() => false,
            (Family::Rust, Some(scope)) => {
                member.file.title(scope).is_none()
                    && self
                        .bases_in(&member.file, scope)
                        .iter()
                        .any(|it| !matches!(it, Value::Of(_)))
            }
            _ => self.owner(member).is_some_and(|it| self.ancestry(&it).1),
        }
    }
}
