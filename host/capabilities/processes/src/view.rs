//! What a program sees of the file system.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use holdall_tree::{Access, Grants, ProgramPolicy};
use serde::{Deserialize, Serialize};

/// With more links than this on the way to a program, it is not trusted.
const MAX_LINKS: usize = 200;
pub(crate) const TMP: &str = "/tmp";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Rule {
    Read,
    /// The program changes it by itself.
    Write,
    /// It is read-only to the program, and the mediator makes the changes that the policy allows.
    Guard,
    /// It lies in something that is shown, so the mediator refuses to open it.
    Hide,
    /// A link that leads to a granted path, as `/bin` does.
    Link,
    /// Under bubblewrap: `/tmp`, for which the session's own folder is mounted.
    Temporary,
    /// Under bubblewrap: a folder in that `/tmp` which only leads to granted paths.
    Passage,
}

/// Each rule holds for a path and all below it, up to the next rule. Parents sort first.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(OsString, Rule)>", into = "Vec<(OsString, Rule)>")]
pub(crate) struct View(pub(crate) BTreeMap<PathBuf, Rule>);

impl From<Vec<(OsString, Rule)>> for View {
    fn from(rules: Vec<(OsString, Rule)>) -> Self {
        Self(rules.into_iter().map(|(path, rule)| (path.into(), rule)).collect())
    }
}

impl From<View> for Vec<(OsString, Rule)> {
    fn from(view: View) -> Self {
        view.0.into_iter().map(|(path, rule)| (path.into(), rule)).collect()
    }
}

impl Rule {
    pub(crate) fn lets_change(self) -> bool {
        matches!(self, Self::Write | Self::Guard | Self::Temporary)
    }
}

impl View {
    /// The system's folders alone.
    pub(crate) fn system() -> Self {
        let mut view = Self::default();
        ProgramPolicy::SYSTEM_FOLDERS.iter().for_each(|path| view.grant(path.as_ref(), Rule::Read));
        view
    }

    /// What is granted, before anything is taken out of it.
    pub(crate) fn granted(grants: &Grants, policy: &ProgramPolicy) -> Self {
        let mut view = Self::system();
        if policy.network {
            // Often a link into /run.
            view.grant("/etc/resolv.conf".as_ref(), Rule::Read);
        }
        policy.write.iter().for_each(|path| view.grant(path, Rule::Write));
        policy.read.iter().for_each(|path| view.grant(path, Rule::Read));
        for access in [Access::ReadWrite, Access::ReadOnly] {
            let rule = if access == Access::ReadWrite { Rule::Guard } else { Rule::Read };
            grants.root_spellings(access).for_each(|path| view.grant(path, rule));
        }
        view
    }

    pub(crate) fn grant(&mut self, path: &Path, rule: Rule) {
        let Ok(real) = path.canonicalize() else { return };
        let given = std::path::absolute(path).unwrap_or_default();
        let is_plain = !given.iter().any(|name| name == "..");
        if given != real && is_plain && self.rule_for(&given).is_none() {
            self.0.insert(given, Rule::Link);
        }
        if rule.lets_change() || self.rule_for(&real) != Some(rule) {
            self.0.insert(real, rule);
        }
    }

    /// Adds all that another view shows, for reading only.
    pub(crate) fn show(&mut self, other: Self) {
        let weakened = |rule: Rule| if rule.lets_change() { Rule::Read } else { rule };
        self.0.extend(other.0.into_iter().map(|(path, rule)| (path, weakened(rule))));
    }

    pub(crate) fn rule_for(&self, path: &Path) -> Option<Rule> {
        // The mediator asks at each call, and one search usually does: a folder sorts just before what is in it.
        let mut bound = path;
        loop {
            let (nearest, rule) =
                self.0.range::<Path, _>((Bound::Unbounded, Bound::Included(bound))).next_back()?;
            if bound.starts_with(nearest) {
                return Some(*rule);
            }
            let shared = bound.iter().zip(nearest).take_while(|(a, b)| a == b).count();
            bound = bound.ancestors().nth(bound.iter().count() - shared)?;
        }
    }

    pub(crate) fn shows(&self, path: &Path) -> bool {
        let real = path.canonicalize().ok().and_then(|real| self.rule_for(&real));
        path.is_absolute() && matches!(real, Some(Rule::Read | Rule::Write | Rule::Guard))
    }

    /// Whether what a path leads to could be changed, itself or by way of any link on the way.
    pub(crate) fn lets_change(&self, path: &Path) -> bool {
        let (mut pending, mut links) = (vec![path.to_owned()], 0);
        while let Some(path) = pending.pop() {
            for step in path.ancestors() {
                let folder =
                    step.parent().and_then(|it| it.canonicalize().ok()).unwrap_or_default();
                let real = folder.join(step.file_name().unwrap_or_default());
                if self.rule_for(&real).is_some_and(Rule::lets_change) || links > MAX_LINKS {
                    return true;
                } else if let Ok(target) = real.read_link() {
                    links += 1;
                    pending.push(folder.join(target));
                }
            }
        }
        false
    }

    /// Hides a path if it would be seen. It need not exist.
    pub(crate) fn hide(&mut self, path: &Path) {
        if matches!(self.rule_for(path), Some(Rule::Read | Rule::Write | Rule::Guard)) {
            self.0.insert(path.into(), Rule::Hide);
        }
    }

    pub(crate) fn hides_anything(&self) -> bool {
        self.0.values().any(|rule| *rule == Rule::Hide)
    }

    /// Whether a rule starts at this path or below it.
    pub(crate) fn has_rule_under(&self, path: &Path) -> bool {
        self.rules_under(path).next().is_some()
    }

    /// Guards each writable folder that overlaps anything with fewer rights. A program could otherwise rename
    /// its way around the rules, which go by path.
    pub(crate) fn guard_overlaps(&mut self, grants: &Grants) {
        let overlaps = |path: &Path| {
            let is_lesser = |(_, rule): (_, &Rule)| !matches!(rule, Rule::Write | Rule::Link);
            grants.is_in_a_root(path) || self.rules_under(path).any(is_lesser)
        };
        let writable = self.0.iter().filter(|(path, rule)| **rule == Rule::Write && overlaps(path));
        let guarded: Vec<_> = writable.map(|(path, _)| (path.clone(), Rule::Guard)).collect();
        self.0.extend(guarded);
        // What is shown has its own links.
        let is_spare =
            |path: &&PathBuf| path.parent().is_some_and(|it| self.rule_for(it).is_some());
        let links = self.0.iter().filter(|(_, rule)| **rule == Rule::Link).map(|(path, _)| path);
        let spare: Vec<_> = links.filter(is_spare).cloned().collect();
        self.0.retain(|path, _| !spare.contains(path));
    }

    /// Gives a sandbox that can mount a `/tmp` of its own, unless the host's is granted.
    pub(crate) fn add_private_tmp(&mut self) {
        let tmp = Path::new(TMP);
        if self.rule_for(tmp).is_none() {
            let firsts =
                self.rules_under(tmp).filter_map(|(path, _)| Some(tmp.join(path.iter().nth(2)?)));
            for first in firsts.collect::<Vec<_>>() {
                self.0.entry(first).or_insert(Rule::Passage);
            }
            self.0.insert(tmp.into(), Rule::Temporary);
        }
    }

    fn rules_under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Rule)> {
        let from_here = self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.take_while(move |(it, _)| it.starts_with(path))
    }
}
