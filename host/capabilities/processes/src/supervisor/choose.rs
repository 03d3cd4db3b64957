//! Choosing how programs are confined.

use holdall_base::Result;
use holdall_tree::Confinement;

use crate::mechanism::{Mechanism, unconfined};
use crate::programs;
use crate::view::View;

impl Mechanism {
    /// `view` tells which programs a tool could have replaced.
    pub(crate) fn choose(wanted: Confinement, view: &View) -> Result<Self> {
        let chosen = match wanted {
            Confinement::None => Ok(Self::None),
            Confinement::Seatbelt => Self::seatbelt(view),
            #[cfg(target_os = "linux")]
            _ => Self::of_linux(wanted, view),
            #[cfg(not(target_os = "linux"))]
            Confinement::Auto => Self::seatbelt(view),
            #[cfg(not(target_os = "linux"))]
            _ => {
                Err("bubblewrap and Landlock need Linux, and a tenant's programs need bubblewrap."
                    .into())
            }
        };
        chosen.map_err(|cause| unconfined(&cause))
    }

    fn seatbelt(view: &View) -> std::result::Result<Self, String> {
        let name = if cfg!(target_os = "macos") { "/usr/bin/sandbox-exec" } else { "sandbox-exec" };
        let found = programs::find(name, view);
        found.map(Self::Seatbelt).map_err(|missing| {
            format!("Seatbelt is a part of macOS, and its `sandbox-exec` {missing}.")
        })
    }
}
