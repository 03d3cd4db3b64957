//! Finding out which way to confine a program this machine has.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use holdall_base::{Result, locked};
use holdall_tree::Confinement;
use landlock::ABI;

use super::bubblewrap;
use crate::launcher::landlock_has;
use crate::mechanism::{Mechanism, unconfined};
use crate::programs;
use crate::view::View;

/// Ubuntu sets this from 24.04 on.
const APPARMOR_RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const PTRACE_SCOPE: &str = "/proc/sys/kernel/yama/ptrace_scope";

impl Mechanism {
    /// bubblewrap or Landlock, or why neither can be used.
    pub(in crate::supervisor) fn of_linux(
        wanted: Confinement,
        view: &View,
    ) -> std::result::Result<Self, String> {
        // Before its third version, Landlock let any file be truncated.
        let landlock = || {
            landlock_has(ABI::V3)
                .then_some(Self::Landlock)
                .ok_or("Landlock needs Linux 6.2 or later.")
        };
        let chosen = match wanted {
            Confinement::Bubblewrap => Self::bubblewrap(view),
            Confinement::Landlock => landlock().map_err(String::from),
            _ => Self::bubblewrap(view)
                .or_else(|first| landlock().map_err(|second| format!("{second} {first}"))),
        };
        if setting(PTRACE_SCOPE) > 1 {
            return Err("Holdall may not read their system calls. Ask the user to set `kernel.yama.ptrace_scope` to 1.".into());
        }
        chosen
    }

    /// A shell command could signal the user's other programs before Landlock's sixth version.
    pub(crate) fn check_fit_for_the_shell(&self, view: &View) -> Result<()> {
        if *self == Self::Landlock && !landlock_has(ABI::V6) {
            let other = Self::why_not_bubblewrap(view).unwrap_or_default();
            return Err(unconfined(&format!(
                "Landlock needs Linux 6.12 or later for a shell. {other}"
            )));
        }
        Ok(())
    }

    pub(crate) fn why_not_bubblewrap(view: &View) -> Option<String> {
        Self::bubblewrap(view).err()
    }

    /// Being installed is not enough: a container or AppArmor may forbid user namespaces.
    fn bubblewrap(view: &View) -> std::result::Result<Self, String> {
        let program = programs::find("bwrap", view).map_err(|missing| {
            format!("bubblewrap {missing}. Ask the user to install it (`bwrap`).")
        })?;
        // Trying it takes as long as starting a sandbox, and a service opens many workspaces.
        static WORKING: Mutex<Option<PathBuf>> = Mutex::new(None);
        if locked(&WORKING).as_ref() == Some(&program) {
            return Ok(Self::Bubblewrap(program));
        }
        let tried = bubblewrap::command(&program, &View::system(), false, Path::new("")).and_then(
            |(mut command, _held)| command.arg("true").env_clear().stdin(Stdio::null()).output(),
        );
        let cause = match tried {
            Ok(output) if output.status.success() => {
                *locked(&WORKING) = Some(program.clone());
                return Ok(Self::Bubblewrap(program));
            }
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().into(),
            Err(error) => error.to_string(),
        };
        let apparmor = "give bwrap an AppArmor profile with `userns,` in it, or to set `kernel.apparmor_restrict_unprivileged_userns` to 0";
        let remedy = if cause.contains("Unknown option") {
            "upgrade it".into()
        } else if setting(APPARMOR_RESTRICTION) > 0 {
            apparmor.into()
        } else {
            format!(
                "allow user namespaces: in a container by its seccomp profile, and on Ubuntu to {apparmor}"
            )
        };
        Err(format!("bubblewrap fails ({cause}). Ask the user to {remedy}."))
    }
}

fn setting(path: &str) -> u32 {
    fs::read_to_string(path).ok().and_then(|it| it.trim().parse().ok()).unwrap_or(0)
}
