//! What the host needs to know of git.

mod history;
mod program;
mod settings;

pub(crate) use self::history::why_closed;
pub(crate) use self::program::Git;
#[cfg(target_os = "linux")]
pub(crate) use self::settings::parse_settings;
pub(crate) use self::settings::{Setting, global_settings, is_harmless};
