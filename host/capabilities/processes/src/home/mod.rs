//! The home folder that commands get: a private one, with links to the user's toolchains and caches.

mod kits;
mod path;
mod settings;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use holdall_tree::Grants;

pub(crate) use self::kits::{hide_credentials, kit_variables};
pub(crate) use self::path::{Unoffered, installation, offer_path};
pub(crate) use self::settings::{GitSettings, copy_settings};
use crate::messages::Loan;
use crate::view::{Rule, View};

/// Where programs that a command installs for its user go.
pub(crate) const OWN_PROGRAMS: &[&str] = &[".local/bin", ".cargo/bin", "go/bin"];

/// A private home. Commands can change it, so no link in it is followed out of it.
pub(crate) struct Home {
    pub(crate) path: PathBuf,
    dir: Dir,
    pub(crate) loans: Vec<Loan>,
    /// Nothing in one is lent, since a copy would escape its deny rules.
    roots: Vec<PathBuf>,
}

impl Home {
    /// `folder` is the host's, and gets the home as `home`.
    pub(crate) fn open(folder: &Path, grants: &Grants) -> io::Result<Self> {
        let (path, roots) =
            (folder.join("home"), grants.roots_on_disk().map(|(root, _)| root.into()).collect());
        holdall_tree::create_private_folder(&path)?;
        Ok(Self {
            dir: Dir::open_ambient_dir(&path, ambient_authority())?,
            path,
            loans: Vec::new(),
            roots,
        })
    }

    /// Links each part of the real home that a view shows, so that `~/.cargo` is found.
    pub(crate) fn link_shown(&mut self, real_home: &Path, view: &View) {
        for (path, rule) in &view.0 {
            let is_outermost = path
                .parent()
                .is_some_and(|it| matches!(view.rule_for(it), None | Some(Rule::Hide)));
            if let Ok(inside) = path.strip_prefix(real_home)
                && is_outermost
                && *rule != Rule::Hide
                && let Ok(real) = path.canonicalize()
            {
                self.link(inside, &real, view, false);
            }
        }
    }

    /// Does nothing if an earlier link covers the path.
    fn link(&mut self, inside: &Path, real: &Path, view: &View, is_cache: bool) {
        let link = self.path.join(inside);
        if self.loans.iter().any(|it| link.starts_with(&*it.link)) {
            return;
        }
        if self.dir.read_link_contents(inside).is_ok_and(|it| it != real) {
            let _ = self.dir.remove_file(inside);
        }
        // Either fails if it is there already.
        let _ = inside.parent().map(|folder| self.dir.create_dir_all(folder));
        let _ = self.dir.symlink_contents(real, inside);
        if view.rule_for(real) == Some(Rule::Read)
            && !self.roots.iter().any(|it| it.starts_with(real) || real.starts_with(it))
        {
            self.loans.push(Loan { link: link.into(), real: real.to_owned().into(), is_cache });
        }
    }

    /// Another session's command may be reading the file, so it is replaced in one step.
    fn put(&self, inside: &str, content: &str) {
        if self.dir.read(inside).is_ok_and(|it| it == content.as_bytes()) {
            return;
        }
        let staged = format!("{inside}.{}", holdall_tree::secret().unwrap_or_default());
        let _ = Path::new(inside).parent().map(|folder| self.dir.create_dir_all(folder));
        let _ = self
            .dir
            .write(&staged, content)
            .and_then(|()| self.dir.rename(&staged, &self.dir, inside));
    }
}

/// A variable of the host's that is set and not empty.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|it| !it.is_empty())
}
