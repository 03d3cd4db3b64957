//! Finding out which way to confine a program this machine has.

use std::path::Path;
use std::process::Stdio;

use ::landlock::ABI;
use holdall_base::{Code, Result};

use super::{bubblewrap, landlock_has};
use crate::mechanism::INSTALL;
use crate::view::View;
use crate::{Confinement, Mechanism, programs};

impl Mechanism {
    /// `view` tells which programs a tool could have replaced.
    pub(crate) fn choose(wanted: Confinement, view: &View) -> Result<Self> {
        let chosen = match wanted {
            Confinement::None => Ok(Self::None),
            Confinement::Bubblewrap => Self::bubblewrap(view),
            Confinement::Landlock => Self::landlock(),
            _ => Self::bubblewrap(view).or_else(|first| {
                Self::landlock().map_err(|second| format!("{first}, and {second}"))
            }),
        };
        chosen.map_err(|cause| {
            Code::Unsupported.because(format!(
                "programs cannot be confined here: {cause}. {INSTALL}, or to set `shell.confinement` to \"none\"."
            ))
        })
    }

    /// Being installed is not enough: a container or AppArmor may forbid user namespaces.
    fn bubblewrap(view: &View) -> std::result::Result<Self, String> {
        let program =
            programs::find("bwrap", view).map_err(|missing| format!("bubblewrap {missing}"))?;
        let tried = bubblewrap::command(&program, &View::system(), false, Path::new("/"), None)
            .and_then(|(mut command, _held)| {
                command.arg("true").env_clear().stdin(Stdio::null()).output()
            });
        match tried {
            Ok(output) if output.status.success() => Ok(Self::Bubblewrap(program)),
            Ok(output) => Err(format!(
                "bubblewrap fails ({})",
                String::from_utf8_lossy(&output.stderr).trim()
            )),
            Err(error) => Err(format!("bubblewrap fails ({error})")),
        }
    }

    /// Before its third version, Landlock let any file be truncated.
    fn landlock() -> std::result::Result<Self, String> {
        landlock_has(ABI::V3)
            .then_some(Self::Landlock)
            .ok_or("Landlock needs Linux 6.2 or later".into())
    }
}
