//! A view as bubblewrap's arguments.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::view::{Rule, View};

/// A command that lacks only its program, and the descriptors that must stay open until it starts. `tmp` is
/// the folder for [`Rule::Temporary`].
pub(super) fn command(
    bwrap: &Path,
    view: &View,
    shares_network: bool,
    tmp: &Path,
) -> io::Result<(Command, Vec<OwnedFd>)> {
    let mut sandbox = Sandbox { command: Command::new(bwrap), held: Vec::new(), tmp };
    sandbox.command.args(["--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"]);
    sandbox.command.args(shares_network.then_some("--share-net"));

    let (whole, parts): (Vec<_>, Vec<_>) =
        view.0.iter().partition(|(path, _)| path.parent().is_none());
    whole.into_iter().try_for_each(|(path, rule)| sandbox.apply(path, *rule))?;
    sandbox.command.args(["--proc", "/proc", "--dev", "/dev"]);
    // systemd-analyze fails if it has to make this folder and cannot.
    if view.rule_for(Path::new("/run/systemd")).is_none() {
        sandbox.command.args(["--dir", "/run/systemd"]);
    }
    parts.into_iter().try_for_each(|(path, rule)| sandbox.apply(path, *rule))?;

    // A write anywhere else should fail, and not seem to work and then vanish.
    let passages = view.0.iter().filter(|(_, rule)| **rule == Rule::Passage);
    let top = Some(Path::new("/")).filter(|top| view.rule_for(top).is_none());
    for folder in passages.map(|(path, _)| &**path).chain(top) {
        sandbox.command.arg("--remount-ro").arg(folder);
    }
    sandbox.command.args(["--chdir", "/", "--"]);
    Ok((sandbox.command, sandbox.held))
}

struct Sandbox<'a> {
    command: Command,
    held: Vec<OwnedFd>,
    tmp: &'a Path,
}

impl Sandbox<'_> {
    fn apply(&mut self, path: &Path, rule: Rule) -> io::Result<()> {
        // bubblewrap would follow a link that an earlier command has left where something is to be mounted.
        if let (Some("/tmp"), Some(name)) = (path.parent().and_then(Path::to_str), path.file_name())
        {
            let _ = fs::remove_file(self.tmp.join(name));
        }
        match rule {
            Rule::Read | Rule::Guard => return self.bind("--ro-bind-fd", path, path),
            Rule::Write => return self.bind("--bind-fd", path, path),
            Rule::Temporary => return self.bind("--bind-fd", self.tmp, path),
            Rule::Passage => self.command.arg("--tmpfs").arg(path),
            Rule::Link => self.command.arg("--symlink").arg(path.canonicalize()?).arg(path),
            Rule::Hide => return Ok(()),
        };
        Ok(())
    }

    /// By descriptor, opened with links refused: a running command may swap a folder for a link.
    fn bind(&mut self, option: &str, source: &Path, target: &Path) -> io::Result<()> {
        let opened = openat2(CWD, source, OFlags::PATH, Mode::empty(), ResolveFlags::NO_SYMLINKS);
        let fd =
            opened.map_err(|error| io::Error::other(format!("{}: {error}", source.display())))?;
        self.command.arg(option).arg(fd.as_raw_fd().to_string()).arg(target);
        self.held.push(fd);
        Ok(())
    }
}
