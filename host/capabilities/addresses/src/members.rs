//! Paths that lead into an archive or a message, such as `a.zip/notes.txt`.

use std::os::unix::fs::FileExt;

use holdall_base::{Code, Patience, Result};
use holdall_engine::State;
use holdall_text::signature::Kind;
use holdall_tree::{FileHandle, Handle};

use crate::capability::Addresses;

/// A copy of the file in memory. None unless the path leads through a file that can hold others.
pub(crate) fn open(addresses: &Addresses, state: &mut State, path: &str) -> Option<Result<Handle>> {
    // Only a guest that may have documents parsed can have one unpacked.
    if !["render", "finder", "ranker"].iter().any(|it| state.allowed.may_import(it)) {
        return None;
    }
    let (Handle::File(holder), inner) = path.rmatch_indices('/').find_map(|(end, _)| {
        Some((addresses.open_any(state, &path[..end]).ok()?.0, &path[end + 1..]))
    })?
    else {
        return None;
    };
    let (grants, mut head) = (state.call.grants(), [0; 2048]);
    let (name, length) = (grants.shown(holder.path()), holder.file().read_at(&mut head, 0).ok()?);
    if inner.is_empty()
        || !matches!(
            Kind::of(&name, &head[..length])?,
            Kind::Zip | Kind::Tar | Kind::Mail | Kind::Compound
        )
    {
        return None;
    }
    // A rule that hides a name hides it here too.
    let whole = holder.path().join(inner);
    if whole
        .ancestors()
        .take_while(|it| *it != holder.path())
        .any(|it| grants.denies(it, it != whole))
    {
        return Some(Err(Code::Denied.because(format!(
            "{name}/{inner} is hidden by a deny rule. Ask the user if you need it."
        ))));
    }
    let patience =
        Patience { deadline: state.call.early_deadline(), interrupt: &state.call.interrupt() };
    let bytes = (addresses.unpack)(holder.file(), &name, inner, patience);
    Some(
        bytes
            .and_then(|it| FileHandle::in_memory(format!("{name}/{inner}"), &it))
            .map(Handle::File),
    )
}
