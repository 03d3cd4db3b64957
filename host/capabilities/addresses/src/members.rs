//! Paths that lead into an archive or a message, such as `a.zip/notes.txt`.

use holdall_base::{Patience, Result};
use holdall_engine::State;
use holdall_tree::{FileHandle, Handle, holders_of};

use crate::capability::Addresses;

/// A copy of the file in memory. None unless the path leads through a file that can hold others.
pub(crate) fn open(addresses: &Addresses, state: &mut State, path: &str) -> Option<Result<Handle>> {
    // Only a guest that may have documents parsed can have one unpacked.
    if !["render", "finder", "ranker"].iter().any(|it| state.allowed.may_import(it)) {
        return None;
    }
    let mut opened = holders_of(path);
    let opened =
        opened.find_map(|(outer, inner)| Some((addresses.open_any(state, outer).ok()?.0, inner)));
    let (Handle::File(holder), inner) = opened? else { return None };
    if let Err(denied) = state.call.grants().check_member(&holder, inner)? {
        return Some(Err(denied));
    }
    let name = state.call.grants().shown(holder.path());
    let patience =
        Patience { deadline: state.call.early_deadline(), interrupt: &state.call.interrupt() };
    let bytes = (addresses.unpack)(holder.file(), &name, inner, patience);
    Some(
        bytes
            .and_then(|it| FileHandle::in_memory(format!("{name}/{inner}"), &it))
            .map(Handle::File),
    )
}
