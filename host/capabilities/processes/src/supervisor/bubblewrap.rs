//! A view as bubblewrap's arguments.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::view::{Rule, View};

#[derive(Clone, Copy)]
pub(super) struct Own<'a> {
    /// The session's, which the program may write.
    pub(super) scratch: &'a Path,
    /// The command's, which it cannot reach.
    pub(super) folder: &'a Path,
}

/// A command that lacks only its program, and the descriptors that must stay open until it starts.
/// Without `own` folders it is a trial, with no folder for temporary files.
pub(super) fn command(
    bwrap: &Path,
    view: &View,
    network: bool,
    cwd: &Path,
    own: Option<Own<'_>>,
) -> io::Result<(Command, Vec<OwnedFd>)> {
    let mut sandbox = Sandbox { command: Command::new(bwrap), held: Vec::new() };
    sandbox.command.args(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]);
    sandbox.command.args(network.then_some("--share-net"));

    let tmp = Path::new("/tmp");
    let (whole, parts): (Vec<_>, Vec<_>) =
        view.0.iter().partition(|(path, _)| path.parent().is_none());
    whole.into_iter().try_for_each(|(path, rule)| sandbox.apply(path, *rule, own))?;
    sandbox.command.args(["--proc", "/proc", "--dev", "/dev"]);
    // systemd-analyze fails if it has to make this folder and cannot.
    if view.rule_for(Path::new("/run/systemd")).is_none() {
        sandbox.command.args(["--dir", "/run/systemd"]);
    }
    match own {
        _ if view.rule_for(tmp).is_some() => {}
        // Mount points must not be made in a folder that an earlier command could fill with links.
        Some(own) if !view.0.keys().any(|path| path.starts_with(tmp)) => {
            sandbox.bind("--bind-fd", &own.scratch.join("tmp"), tmp)?;
        }
        _ => drop(sandbox.command.arg("--tmpfs").arg(tmp)),
    }
    parts.into_iter().try_for_each(|(path, rule)| sandbox.apply(path, *rule, own))?;

    // A write anywhere else should fail, and not seem to work and then vanish.
    let hidden = view.0.iter().filter(|(path, rule)| **rule == Rule::Hide && path.is_dir());
    let top = Some(Path::new("/")).filter(|top| view.rule_for(top).is_none());
    for folder in hidden.map(|(path, _)| &**path).chain(top) {
        sandbox.command.arg("--remount-ro").arg(folder);
    }
    sandbox.command.arg("--chdir").arg(cwd).arg("--");
    Ok((sandbox.command, sandbox.held))
}

struct Sandbox {
    command: Command,
    held: Vec<OwnedFd>,
}

impl Sandbox {
    fn apply(&mut self, path: &Path, rule: Rule, own: Option<Own<'_>>) -> io::Result<()> {
        match rule {
            Rule::Read => return self.bind("--ro-bind-fd", path, path),
            Rule::Write => return self.bind("--bind-fd", path, path),
            Rule::Link => self.command.arg("--symlink").arg(path.canonicalize()?).arg(path),
            // It can be passed through, to the scratch folder, but not listed.
            Rule::Hide if path.is_dir() => {
                self.command.args(["--perms", "0111", "--tmpfs"]).arg(path)
            }
            // bubblewrap would make a file to mount on, and leave it behind.
            Rule::Hide if !path.exists() => return Ok(()),
            Rule::Hide => {
                let mask = own.ok_or(io::ErrorKind::InvalidInput)?.folder.join("mask");
                if !mask.exists() {
                    File::options().write(true).create_new(true).mode(0o000).open(&mask)?;
                }
                self.command.arg("--ro-bind").arg(mask).arg(path)
            }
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
