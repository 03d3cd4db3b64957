//! The policy, as it applies to a command.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_tree::{AliasMap, RuleCache, Zone, without_dots};
use rustix::fs::FileType;

use super::context::Context;
use super::git_rules::{Part, Vetted, Vetting, has_objects, part_of};
use crate::git::Git;
use crate::git::why_closed;
use crate::view::Rule;

/// Says whether the call is still waiting, so that a long check can be given up.
pub(super) type IsWanted<'a> = &'a (dyn Fn() -> bool + Sync);

/// What a call does to an entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Act {
    Create,
    Write,
    Remove,
    /// It changes the mode, the owner, the times or the extended attributes.
    Adjust,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Allowed {
    Freely,
    IfVetted(Vetted),
}

pub(super) enum Refusal {
    Denied,
    Protected,
    /// With the cause.
    ByGit(String),
    /// With the whole notice.
    ClosedRepository(String),
    /// A grant lies at or below it.
    Fixed,
}

pub(super) struct Guard {
    context: Arc<Context>,
    rules: RuleCache,
    /// They are searched for at the first change.
    aliases: Option<[Arc<AliasMap>; 2]>,
    /// For each folder that has been asked about, the repository that it was in then.
    repositories: HashMap<PathBuf, Option<PathBuf>>,
    /// For each repository that has been checked, why it is closed.
    closed: HashMap<PathBuf, Option<String>>,
    /// The roots that this command has given a `.git`. A clone that fails removes it again.
    new_repositories: Vec<PathBuf>,
}

impl Refusal {
    pub(super) fn notice(self, shown: &str) -> String {
        match self {
            Self::Denied => format!(
                "{shown} is off limits by the user's rules. To grant it, the user can drop its `--deny`."
            ),
            Self::Protected => format!(
                "{shown} is protected, because changing it could make a program run code. Ask the user to change it, or to leave it out of `protected` in the configuration."
            ),
            Self::ByGit(cause) => format!(
                "{shown} was not changed, since {cause}. Ask the user to change it. For one command, use `git -c`."
            ),
            Self::ClosedRepository(notice) => notice,
            Self::Fixed => format!(
                "{shown} cannot be moved or replaced, since a grant or a file of Holdall's lies there."
            ),
        }
    }
}

impl Guard {
    pub(super) fn new(context: Arc<Context>) -> Self {
        Self {
            rules: RuleCache::new(context.grants.clone()),
            context,
            aliases: None,
            repositories: HashMap::new(),
            closed: HashMap::new(),
            new_repositories: Vec::new(),
        }
    }

    pub(super) fn vetting<'a>(&'a self, is_wanted: IsWanted<'a>) -> Vetting<'a> {
        Vetting { git: Git { setup: &self.context.setup, is_wanted }, grants: &self.context.grants }
    }

    pub(super) fn check_read(
        &mut self,
        path: &Path,
        is_folder: bool,
        is_wanted: IsWanted<'_>,
    ) -> Result<(), Refusal> {
        if self.is_hidden(path, is_folder) {
            return Err(Refusal::Denied);
        }
        if path.iter().any(|name| name.eq_ignore_ascii_case("objects")) {
            self.check_history(path, is_wanted)
        } else {
            Ok(())
        }
    }

    /// For a path in a guarded folder, at which there is or will be an entry of this kind.
    pub(super) fn check_change(
        &mut self,
        path: &Path,
        kind: FileType,
        act: Act,
        is_wanted: IsWanted<'_>,
    ) -> Result<Allowed, Refusal> {
        let (is_folder, is_link) = (kind == FileType::Directory, kind == FileType::Symlink);
        let moves_the_way = act == Act::Remove || act == Act::Create && !is_folder;
        if self.is_hidden(path, is_folder) {
            return Err(Refusal::Denied);
        } else if moves_the_way && self.holds_a_grant(path) {
            return Err(Refusal::Fixed);
        }
        self.check_history(path, is_wanted)?;
        let aliases = self.aliases.get_or_insert_with(|| self.context.aliases()).clone();
        let mut is_protected = |name: &Path, zones: &[Zone]| {
            let zone = self.rules.zone(name, is_folder);
            zones.contains(&zone)
                || is_link && zone == Zone::Open && self.rules.leads_to_protected(name)
        };
        let mut other_names = aliases.iter().flat_map(|it| it.names_of(path));
        if is_protected(path, &[Zone::Protected])
            || other_names.any(|name| is_protected(&name, &[Zone::Protected, Zone::Git]))
            || is_link && aliases.iter().any(|it| it.has_any_under(path))
        {
            return Err(Refusal::Protected);
        }
        self.check_git(path, kind, act, is_wanted)
    }

    /// Refuses a new link that leads to what is denied or protected, or out of a `.git`.
    pub(super) fn check_link(&mut self, path: &Path, text: &Path) -> Result<(), Refusal> {
        let target = without_dots(&path.with_file_name("").join(text));
        if self.is_hidden(&target, target.is_dir()) {
            Err(Refusal::Denied)
        } else if matches!(self.rules.zone(&target, target.is_dir()), Zone::Protected | Zone::Git)
            && !self.is_in_dot_git(path)
        {
            Err(Refusal::Protected)
        } else {
            self.check_moved_link(path, text)
        }
    }

    /// git makes one link in a new repository, to see whether it can.
    pub(super) fn check_moved_link(&mut self, path: &Path, text: &Path) -> Result<(), Refusal> {
        let is_a_plain_name = text.file_name() == Some(text.as_os_str());
        if self.is_in_dot_git(path) && !is_a_plain_name { Err(Refusal::Protected) } else { Ok(()) }
    }

    /// For a path in a repository that is moved whole. git's rules go with it, and the others may not.
    pub(super) fn check_moved_with_repository(
        &mut self,
        path: &Path,
        is_folder: bool,
        is_wanted: IsWanted<'_>,
    ) -> Result<(), Refusal> {
        if self.is_hidden(path, is_folder) {
            return Err(Refusal::Denied);
        }
        let is_an_alias = self.aliases.iter().flatten().any(|it| !it.names_of(path).is_empty());
        if is_an_alias || self.rules.zone(path, is_folder) == Zone::Protected {
            return Err(Refusal::Protected);
        }
        self.check_history(path, is_wanted)
    }

    /// Whether nothing in a folder needs a look when it is renamed.
    pub(super) fn may_move_unseen(&mut self, from: &Path, to: &Path) -> bool {
        let has_aliases =
            self.aliases.iter().flatten().any(|it| it.has_any_under(from) || it.has_any_under(to));
        [from, to].iter().all(|it| self.rules.zone(it, true) == Zone::Packages)
            && !has_aliases
            && !self.context.setup.has_secrets
    }

    pub(super) fn is_in_dot_git(&mut self, path: &Path) -> bool {
        let is_in_outer =
            self.context.setup.outer_git_dir.as_deref().is_some_and(|it| path.starts_with(it));
        is_in_outer || path.parent().is_some_and(|it| self.rules.zone(it, true) == Zone::Git)
    }

    /// The innermost repository with objects that a path lies in. One that this command has made may be missed.
    pub(super) fn repository_of(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent().filter(|it| self.context.grants.is_in_a_root(it))?;
        if let Some(known) = self.repositories.get(folder) {
            return known.clone();
        }
        let found =
            if has_objects(folder) { Some(folder.into()) } else { self.repository_of(folder) };
        self.repositories.insert(folder.into(), found.clone());
        found
    }

    fn is_hidden(&mut self, path: &Path, is_folder: bool) -> bool {
        match self.context.setup.view.rule_for(path) {
            Some(Rule::Hide) => true,
            Some(Rule::Read | Rule::Guard) => self.rules.is_hidden(path, is_folder),
            _ => false,
        }
    }

    fn holds_a_grant(&self, path: &Path) -> bool {
        self.context.setup.view.has_rule_under(path)
            || self.context.grants.private().iter().any(|it| it.starts_with(path))
    }

    fn check_history(&mut self, path: &Path, is_wanted: IsWanted<'_>) -> Result<(), Refusal> {
        if !self.context.grants.has_deny_rules() || self.context.setup.allow_denied_in_git {
            return Ok(());
        }
        let Some(repository) = self.repository_of(path) else { return Ok(()) };
        let git = Git { setup: &self.context.setup, is_wanted };
        let verdict = self
            .closed
            .entry(repository)
            .or_insert_with_key(|it| why_closed(&git, &self.context.grants, it));
        verdict.clone().map_or(Ok(()), |notice| Err(Refusal::ClosedRepository(notice)))
    }

    fn check_git(
        &mut self,
        path: &Path,
        kind: FileType,
        act: Act,
        is_wanted: IsWanted<'_>,
    ) -> Result<Allowed, Refusal> {
        let (context, is_file) = (Arc::clone(&self.context), kind == FileType::RegularFile);
        let Some(top) = context.grants.root_of(path) else { return Ok(Allowed::Freely) };
        let is_seen = |it: &Path| context.setup.view.rule_for(it).is_some_and(Rule::lets_change);
        let Some(part) = part_of(path, kind == FileType::Directory, top, is_seen) else {
            return Ok(Allowed::Freely);
        };
        // The user may have left `.git` out of the protected list.
        let first = context.grants.roots().next().map_or(top, |(root, _)| root);
        if self.rules.zone(&first.join(".git"), true) == Zone::Open {
            return Ok(Allowed::Freely);
        }
        if (part, act) == (Part::Folder, Act::Create) && path == top.join(".git") {
            self.new_repositories.push(top.into());
        }
        let is_the_roots_own = !self.new_repositories.iter().any(|it| it == top)
            && [
                path.parent(),
                path.parent().filter(|it| it.ends_with(".git")).and_then(Path::parent),
            ]
            .contains(&Some(top));
        match (part, act) {
            (Part::Folder, _) | (Part::Vetted(_), Act::Adjust) => Ok(Allowed::Freely),
            (Part::Sample, _) if is_file => Ok(Allowed::Freely),
            (Part::UnseenWorktree, Act::Remove) => {
                Err(Refusal::ByGit("it belongs to a worktree that commands cannot see".into()))
            }
            (Part::UnseenWorktree, _) => Ok(Allowed::Freely),
            (Part::Vetted(Vetted::Config), Act::Remove)
                if !self.vetting(is_wanted).is_plain_config(path) =>
            {
                Err(Refusal::Protected)
            }
            (Part::Vetted(_), Act::Remove) if is_file && !is_the_roots_own => Ok(Allowed::Freely),
            (Part::Vetted(kind), Act::Create | Act::Write) if is_file => {
                Ok(Allowed::IfVetted(kind))
            }
            _ => Err(Refusal::Protected),
        }
    }
}
