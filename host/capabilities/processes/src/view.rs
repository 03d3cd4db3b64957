//! What a program sees of the file system.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Result};
use holdall_tree::{Access, Grants, Mark, create_private_folder};

use crate::ProgramPolicy;

/// bubblewrap takes 9,000 arguments, and three make a mount.
const MAX_RULES: usize = 2000;
/// With more links than this on the way to a program, it is not trusted.
const MAX_LINKS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Rule {
    Read,
    Write,
    Hide,
    /// A link that leads to a granted path, as `/bin` does.
    Link,
}

/// Each rule holds for a path and all below it, up to the next rule. Parents sort first.
#[derive(Default)]
pub(crate) struct View(pub(crate) BTreeMap<PathBuf, Rule>);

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
            let rule = if access == Access::ReadWrite { Rule::Write } else { Rule::Read };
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
        if rule == Rule::Write || self.rule_for(&real) != Some(rule) {
            self.0.insert(real, rule);
        }
    }

    /// Adds all that another view shows, for reading only.
    pub(crate) fn show(&mut self, other: Self) {
        let weakened = |rule| if rule == Rule::Write { Rule::Read } else { rule };
        self.0.extend(other.0.into_iter().map(|(path, rule)| (path, weakened(rule))));
    }

    pub(crate) fn rule_for(&self, path: &Path) -> Option<Rule> {
        path.ancestors().find_map(|path| self.0.get(path).copied())
    }

    pub(crate) fn shows(&self, path: &Path) -> bool {
        let real = path.canonicalize().ok().and_then(|real| self.rule_for(&real));
        path.is_absolute() && matches!(real, Some(Rule::Read | Rule::Write))
    }

    /// Whether what a path leads to could be changed, itself or by way of any link on the way.
    pub(crate) fn lets_change(&self, path: &Path) -> bool {
        let (mut pending, mut links) = (vec![path.to_owned()], 0);
        while let Some(path) = pending.pop() {
            for step in path.ancestors() {
                let folder =
                    step.parent().and_then(|it| it.canonicalize().ok()).unwrap_or_default();
                let real = folder.join(step.file_name().unwrap_or_default());
                if self.rule_for(&real) == Some(Rule::Write) || links > MAX_LINKS {
                    return true;
                } else if let Ok(target) = real.read_link() {
                    links += 1;
                    pending.push(folder.join(target));
                }
            }
        }
        false
    }

    /// Hides the host's own files wherever they would be seen.
    pub(crate) fn hide_private(&mut self, grants: &Grants) {
        for path in grants.private() {
            // One that did not exist could be made by a program, and then be trusted.
            if self.rule_for(path) == Some(Rule::Write) {
                let _ = create_private_folder(path);
            }
            let Ok(real) = path.canonicalize() else { continue };
            if self.shows(&real) {
                self.0.insert(real, Rule::Hide);
            }
        }
    }

    pub(crate) fn mark(&mut self, marks: Vec<(PathBuf, Mark)>) {
        for (path, mark) in marks {
            match (mark, self.rule_for(&path)) {
                (Mark::Denied, Some(Rule::Read | Rule::Write)) => self.0.insert(path, Rule::Hide),
                (Mark::Protected, Some(Rule::Write)) => self.0.insert(path, Rule::Read),
                _ => None,
            };
        }
    }

    /// The first path that has fewer rights than the folder around it.
    pub(crate) fn first_exception(&self) -> Option<&Path> {
        self.exceptions().next()
    }

    /// Makes a mount of each folder on the way to an exception. A mount cannot be renamed, and so
    /// no program can carry a denied file to a place where the next program would not be denied it.
    pub(crate) fn pin_exceptions(&mut self) -> Result<()> {
        let on_the_way = self.exceptions().flat_map(|path| path.ancestors().skip(1));
        let loose = on_the_way.filter(|folder| self.rule_for(folder) == Some(Rule::Write));
        let pins: Vec<_> = loose.map(|folder| (folder.to_owned(), Rule::Write)).collect();
        self.0.extend(pins);
        if self.0.len() > MAX_RULES {
            return Err(Code::TooLarge.because(format!(
                "the denied and protected paths need {} mounts, and the shell allows {MAX_RULES}. Ask the user to deny whole folders, or to grant a narrower root.",
                self.0.len()
            )));
        }
        Ok(())
    }

    fn exceptions(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|(path, rule)| {
            let around = self.rule_for(path.parent()?)?;
            matches!((around, rule), (Rule::Write, Rule::Read) | (_, Rule::Hide)).then_some(&**path)
        })
    }
}
