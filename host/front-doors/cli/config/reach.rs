//! Checking that no tenant can see what another can change.

use std::path::PathBuf;

use holdall::{Access, Policy, ProgramPolicy, Result};
use holdall_workspace::spellings;

use super::tenants::wrong;

/// The folders that one tenant can reach.
pub(crate) struct Reach {
    pub(super) tenant: String,
    folders: Vec<(PathBuf, Access)>,
    runs_programs: bool,
    pub(super) missing_root: Option<PathBuf>,
    /// A folder inside one that it can change, so that a command could put a link in its place.
    replaceable: Option<PathBuf>,
}

impl Reach {
    pub(crate) fn of(tenant: &str, policy: &Policy) -> Self {
        let (programs, sources) = (&policy.programs, &policy.sources);
        let roots = policy.roots.iter().map(|it| (&it.path, it.access));
        let written =
            programs.write.iter().chain(&sources.journal).map(|it| (it, Access::ReadWrite));
        let read = programs
            .read
            .iter()
            .chain(&sources.shared)
            .chain(&sources.managed_skills)
            .map(|it| (it, Access::ReadOnly));
        let real = |(path, access): (&PathBuf, _)| {
            spellings(path).into_iter().take(1).map(move |it| (it, access))
        };
        let named: Vec<_> = roots.chain(written).chain(read).collect();
        let writable: Vec<_> = named
            .iter()
            .filter(|it| it.1 == Access::ReadWrite)
            .flat_map(|it| spellings(it.0))
            .collect();
        let is_inner = |path: &&PathBuf| {
            spellings(path)
                .iter()
                .any(|it| writable.iter().any(|top| it != top && it.starts_with(top)))
        };
        Self {
            tenant: tenant.into(),
            missing_root: policy.roots.iter().map(|it| it.path.clone()).find(|it| !it.is_dir()),
            runs_programs: policy.allow_shell || policy.allow_checkers,
            replaceable: named
                .iter()
                .map(|it| it.0)
                .find(is_inner)
                .filter(|_| policy.allow_shell)
                .cloned(),
            folders: named.into_iter().flat_map(real).collect(),
        }
    }

    /// What one tenant can change, no other may see.
    pub(crate) fn check_apart(&self, others: &[Self]) -> Result<()> {
        if let Some(folder) = &self.replaceable {
            return Err(wrong(format!(
                "the shell of the tenant {:?} could make {} a link to anywhere. Name no folder inside one that it can change.",
                self.tenant,
                folder.display()
            )));
        }
        for other in others.iter().filter(|it| it.tenant != self.tenant) {
            if let Some(folder) =
                self.written_and_seen_by(other).or_else(|| other.written_and_seen_by(self))
            {
                return Err(wrong(format!(
                    "the tenants {:?} and {:?} could both reach {}. Give each its own folder, outside the system's.",
                    self.tenant,
                    other.tenant,
                    folder.display()
                )));
            }
        }
        Ok(())
    }

    fn written_and_seen_by(&self, other: &Self) -> Option<&PathBuf> {
        let system =
            ProgramPolicy::SYSTEM_FOLDERS.iter().filter(|_| other.runs_programs).map(AsRef::as_ref);
        let seen = other.folders.iter().map(|it| it.0.as_path()).chain(system);
        let mut written =
            self.folders.iter().filter(|it| it.1 == Access::ReadWrite).map(|it| &it.0);
        written.find(|ours| {
            seen.clone().any(|theirs| ours.starts_with(theirs) || theirs.starts_with(ours))
        })
    }
}
