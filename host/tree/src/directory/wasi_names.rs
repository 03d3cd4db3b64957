//! Names that would mean more to the system under the runtime than they do to the policy.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::sync::OnceLock;

use holdall_system::types::{Descriptor, PathFlags};

/// A name as WASI takes it. Under Windows, `a\b`, `.env.`, `.env::$DATA` and `SECRET~1` are other
/// spellings of files that a rule may cover, so they are refused there.
pub(super) fn checked<'a>(folder: &Descriptor, name: &'a OsStr) -> io::Result<&'a str> {
    static IS_WINDOWS: OnceLock<bool> = OnceLock::new();
    let name = name.to_str().ok_or(ErrorKind::InvalidInput)?;
    let is_short_name =
        name.as_bytes().windows(2).any(|it| it[0] == b'~' && it[1].is_ascii_digit());
    let is_odd =
        name != "." && (name.contains(['\\', ':']) || name.ends_with(['.', ' ']) || is_short_name);
    if is_odd && *IS_WINDOWS.get_or_init(|| folder.stat_at(PathFlags::empty(), ".\\.").is_ok()) {
        let advice = "write it with `/` between folders, and with each name in full";
        return Err(io::Error::new(ErrorKind::InvalidInput, advice));
    }
    Ok(name)
}
