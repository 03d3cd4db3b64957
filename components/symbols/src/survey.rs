//! Every place where a word stands in code, sorted by what it means there.

use std::collections::{HashMap, HashSet};

use holdall_outline::is_among;
use holdall_sdk::host::syntax::{Role, ScopeKind};
use holdall_sdk::{Code, Found, Result, find, show};

use crate::file::Place;
use crate::project::Project;
use crate::resolve::{Meaning, Symbol};
use crate::rules::{COMMON_MEMBERS, Family};
use crate::scan::{names_in, path_names};

pub(crate) struct Survey {
    pub(crate) project: Project,
    pub(crate) mentions: Vec<Mention>,
    pub(crate) things: Vec<Thing>,
}

pub(crate) struct Mention {
    pub(crate) place: Place,
    /// It is the label in a shorthand. The variable is another mention, at the same place.
    pub(crate) is_label: bool,
    pub(crate) sense: Sense,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sense {
    /// By its index.
    Thing(usize),
    Other,
    /// It is a member of a value whose type is not known.
    SomeMember,
    /// It is a bare name or an import, and what it stands for was not found.
    SomeGlobal,
}

/// What has the word as its name.
pub(crate) struct Thing {
    /// With the overrides of a method. The one that they override is first.
    pub(crate) definitions: Vec<Place>,
}

/// What a request says of the thing that it means.
pub(crate) struct Wish<'a> {
    owners: Vec<&'a str>,
    /// From the top of the project.
    pub(crate) path: String,
    pub(crate) is_file: bool,
    line: Option<usize>,
    pub(crate) note: String,
}

impl Survey {
    pub(crate) fn ask<'a>(query: &'a str, path: Option<&str>) -> Result<(Self, Wish<'a>)> {
        let mut owners = names_in(query);
        let word = owners.pop().ok_or_else(|| {
            Code::InvalidArgument
                .because("the name is empty. Give one such as `parse` or `Parser.parse`.")
        })?;
        let path = path.unwrap_or(".");
        let (path, line) = path
            .rsplit_once(':')
            .and_then(|it| Some((it.0, Some(it.1.parse().ok()?))))
            .unwrap_or((path, None));
        let Found { opened, note, .. } = find(path)?;
        let (project, path) = Project::around(&opened, word)?;
        let wish = Wish { owners, path, is_file: opened.size.is_some(), line, note };
        Ok((Self::of(project, Some(&*wish.path).filter(|_| wish.is_file))?, wish))
    }

    /// `also` is a file to take in even if it is ignored.
    pub(crate) fn of(project: Project, also: Option<&str>) -> Result<Self> {
        let word = project.word();
        let mut files = project.files_with(word, |it| Some(it) != also);
        files.extend(also.and_then(|it| project.file(it)));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let places: Vec<_> = files.iter().flat_map(|it| it.places(word)).collect();
        let meanings: Vec<_> = places.iter().map(|it| project.meaning_of(it)).collect();
        let defining = places
            .iter()
            .zip(&meanings)
            .filter(|(place, meaning)| matches!(meaning, Meaning::Bound(it) if it == *place));
        let (things, indices) =
            group(&project, &defining.map(|it| it.0.clone()).collect::<Vec<_>>());

        let mut mentions = Vec::new();
        for (place, meaning) in places.into_iter().zip(meanings) {
            let sense = |meaning: Meaning, is_member: bool| match meaning {
                Meaning::Bound(definition) => indices
                    .get(&project.symbol(&definition))
                    .map_or(Sense::Other, |it| Sense::Thing(*it)),
                // The module may be the project's, under a name that only a build tool knows.
                Meaning::Outside
                    if matches!(place.role(), Role::Import | Role::Original)
                        && place.file.family.passes_modules() =>
                {
                    Sense::SomeGlobal
                }
                Meaning::Module(_) | Meaning::Outside => Sense::Other,
                Meaning::Unknown if is_member => Sense::SomeMember,
                Meaning::Unknown | Meaning::Unbound => Sense::SomeGlobal,
            };
            if matches!(place.role(), Role::Shorthand | Role::ShorthandBind) {
                mentions.push(Mention {
                    place: place.clone(),
                    is_label: true,
                    sense: sense(project.label(&place), true),
                });
            }
            let is_member = project.is_qualified(&place)
                && !matches!(place.role(), Role::Import | Role::Original);
            mentions.push(Mention { sense: sense(meaning, is_member), place, is_label: false });
        }
        project.check()?;
        Ok(Self { project, mentions, things })
    }

    /// The indices of the things that fit. A local variable fits only if nothing else does.
    pub(crate) fn fitting(&self, wish: &Wish<'_>) -> Vec<usize> {
        let is_there =
            |it: &Place| wish.holds(it) && wish.line.is_none_or(|line| line == it.line());
        let has_owners = |it: &Place| {
            let names: Vec<_> =
                path_names(&it.file.path).into_iter().chain(it.full_name()).collect();
            let in_package = [&*it.file.package, it.word()];
            names[..names.len() - 1].ends_with(&wish.owners)
                || !it.is_member() && in_package[..1] == wish.owners
        };
        let with = |is_wanted: &dyn Fn(&Place) -> bool| {
            (0..self.things.len())
                .filter(|it| self.things[*it].definitions.iter().any(is_wanted))
                .collect::<Vec<_>>()
        };
        let mut found = with(&|it| has_owners(it) && is_there(it));
        let is_local = |it: &usize| {
            self.things[*it].first().is_local() || !self.things[*it].first().is_definition()
        };
        // Failing that, the file or the line may use it, or the type may inherit it.
        if found.iter().all(is_local) && wish.is_file && wish.owners.is_empty() {
            found.extend(self.mentions.iter().filter(|it| is_there(&it.place)).filter_map(|it| {
                if let Sense::Thing(index) = it.sense { Some(index) } else { None }
            }));
            found.sort_unstable();
            found.dedup();
        }
        if !found.iter().all(is_local) {
            found.retain(|it| !is_local(it));
        }
        // In one file, the plain name is that of the one at the top.
        let at_the_top: Vec<_> = found
            .iter()
            .copied()
            .filter(|it| self.things[*it].first().full_name().len() == 1)
            .collect();
        if wish.is_file && at_the_top.len() == 1 { at_the_top } else { found }
    }

    /// Whether a mention has the thing's name and may mean it, though that cannot be told.
    pub(crate) fn may_mean(&self, mention: &Mention, thing: &Thing) -> bool {
        let (own, place) = (thing.first(), &mention.place);
        let is_label = mention.is_label || place.role() == Role::Label;
        match mention.sense {
            _ if own.file.family != place.file.family => false,
            Sense::SomeMember
                if own.is_member()
                    && own.file.family.keeps_fields_apart()
                    && !place.before().ends_with("::") =>
            {
                own.is_function() == place.after().starts_with(['(', ':']) && !is_label
                    || is_label && !own.is_function()
            }
            Sense::SomeMember if own.is_member() => {
                !is_label || !own.is_function() || own.file.family == Family::JavaScript
            }
            // It may be a keyword argument.
            Sense::SomeMember if own.is_local() => {
                is_label
                    && own.before().ends_with(['(', ','])
                    && !matches!(own.file.family, Family::JavaScript | Family::Rust | Family::Go)
            }
            Sense::SomeMember => {
                own.file.family.passes_modules()
                    && (!is_label || place.role() == Role::ShorthandBind)
                    || place.before().ends_with("::")
                    || is_label && own.file.family == Family::Go && !own.is_function()
            }
            Sense::SomeGlobal if own.is_member() => {
                own.file.family.has_bare_members()
                    || own.file.family == Family::Rust && place.before().ends_with("fn")
            }
            Sense::SomeGlobal => !own.is_local(),
            Sense::Thing(_) | Sense::Other => false,
        }
    }
}

impl Wish<'_> {
    pub(crate) fn holds(&self, place: &Place) -> bool {
        self.path.is_empty()
            || place
                .file
                .path
                .strip_prefix(&self.path)
                .is_some_and(|it| it.is_empty() || it.starts_with('/'))
    }
}

impl Thing {
    pub(crate) fn first(&self) -> &Place {
        &self.definitions[0]
    }

    /// Whether a library may reach it through a base type, an interface or reflection.
    pub(crate) fn may_be_known_to_a_library(&self, project: &Project) -> bool {
        const GO_HABITS: [&str; 6] = ["Marshal", "Unmarshal", "Serve", "Scan", "Less", "Swap"];
        let own = self.first();
        let is_go_habit = own.file.family == Family::Go
            && own.is_member()
            && own.word().starts_with(char::is_uppercase)
            && (!own.is_function()
                || is_among(&own.word().to_lowercase(), COMMON_MEMBERS)
                || GO_HABITS.iter().any(|it| own.word().starts_with(it)));
        is_go_habit || self.definitions.iter().any(|it| project.may_override_a_library(it))
    }

    /// As `method Store.save`.
    pub(crate) fn title(&self) -> String {
        let own = self.first();
        let kind = match own.own_kind() {
            Some(ScopeKind::Namespace) => "module",
            Some(_) => "type",
            None if own.is_function() && own.is_member() => "method",
            None if own.is_function() => "function",
            None if own.is_member() => "field",
            None => "variable",
        };
        format!("{kind} {}", show::path(&own.full_name().join(".")))
    }
}

/// Gives the things, and the index of each symbol's.
fn group(project: &Project, definitions: &[Place]) -> (Vec<Thing>, HashMap<Symbol, usize>) {
    let (mut things, mut indices) = (Vec::<Vec<Place>>::new(), HashMap::new());
    for definition in definitions {
        let index = *indices.entry(project.symbol(definition)).or_insert(things.len());
        things.resize(things.len().max(index + 1), Vec::new());
        things[index].push(definition.clone());
    }
    let mut overriding = HashSet::new();
    for definition in definitions {
        for other in project.overridden(definition, definitions) {
            let (own, Some(&kept)) =
                (indices[&project.symbol(definition)], indices.get(&project.symbol(&other)))
            else {
                continue;
            };
            overriding.insert(project.symbol(definition));
            if own != kept {
                let moved = std::mem::take(&mut things[own]);
                indices.extend(moved.iter().map(|it| (project.symbol(it), kept)));
                things[kept].extend(moved);
            }
        }
    }
    things.iter_mut().for_each(|it| {
        it.sort_by_cached_key(|it| {
            (overriding.contains(&project.symbol(it)), it.role() != Role::Define)
        })
    });
    let things: Vec<_> = things
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(|definitions| Thing { definitions })
        .collect();
    let indices = things
        .iter()
        .enumerate()
        .flat_map(|(index, it)| it.definitions.iter().map(move |it| (project.symbol(it), index)))
        .collect();
    (things, indices)
}
