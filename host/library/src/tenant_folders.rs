//! The folders of one tenant.
//!
//! A tenant's state folder holds a random id, after which its cache folder is named. Erasing the
//! state thus tells every process and machine that its copy of the cache must go.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use holdall_base::{Code, Error, Result};
use holdall_tree::create_private_folder;

const MAX_NAME_BYTES: usize = 80;
pub(crate) const ID: &str = "id";
/// Marks a tenant that has more in a database.
pub(crate) const SHARED: &str = "shared";

/// A tenant's name as that of a folder: its letters, digits, `-` and `_`, and the rest as `%XX`.
pub fn tenant_folder_name(tenant: &str) -> Result<String> {
    if !(1..=MAX_NAME_BYTES).contains(&tenant.len()) || tenant.contains(char::is_control) {
        return Err(Code::InvalidArgument.because(format!(
            "a tenant's name must have 1 to {MAX_NAME_BYTES} bytes, and no control character."
        )));
    }
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    };
    Ok(tenant.bytes().map(spell).collect::<Vec<String>>().concat())
}

/// A tenant's state and cache folders, within the two that hold all tenants'.
pub(crate) fn make(all: [PathBuf; 2], tenant: &str, is_shared: bool) -> Result<[PathBuf; 2]> {
    let name = tenant_folder_name(tenant)?;
    let [state, cache] = all.map(|it| it.join(&name));
    let id = id_in(&state).or_else(|_| {
        create_private_folder(&state)?;
        // A link is made whole, and only once. Whoever loses the race reads the winner's.
        let made = symlink(format!("{:016x}", RandomState::new().hash_one(())), state.join(ID));
        id_in(&state).map_err(|error| made.err().unwrap_or(error))
    });
    let mark = || if is_shared { create_private_folder(&state.join(SHARED)) } else { Ok(()) };
    let id = id
        .and_then(|id| mark().map(|()| id))
        .map_err(|error| Error::io("cannot make the tenant's state folder", &error))?;
    Ok([state, cache.join(id)])
}

fn id_in(state: &Path) -> io::Result<PathBuf> {
    fs::read_link(state.join(ID))
}

/// A state folder that cannot be read just now has not been erased.
pub(crate) fn is_erased(state: &Path, cache: &Path) -> bool {
    id_in(state)
        .map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |id| !cache.ends_with(id))
}
