//! `holdall:host/paths` and `wasi:filesystem/preopens`: where a family's descriptors come from.

use std::path::Path;

use holdall_base::{Code, Result};
use holdall_tree::{FileHandle, Follow, Handle, holders_of};

use crate::errors::Answer;
use crate::exports::wasi::filesystem::preopens;
use crate::exports::wasi::filesystem::types::Descriptor;
use crate::filesystem::Lent;
use crate::host::paths::{self, Resolved};
use crate::workspace::Call;
use crate::{Portable, render};

impl paths::Guest for Portable {
    fn resolve(path: String) -> Answer<Resolved> {
        let call = Call::current();
        let handle = open(&call, &path).or_else(|missing| match missing.code {
            Code::NotFound => member(&call, &path).unwrap_or(Err(missing)),
            _ => Err(missing),
        })?;
        let size = if let Handle::File(file) = &handle { Some(file.size()) } else { None };
        Ok(Resolved { path: call.grants().shown(handle.path()), size, handle: Lent::out(handle) })
    }
}

impl preopens::Guest for Portable {
    fn get_directories() -> Vec<(Descriptor, String)> {
        let Some(call) = Call::if_any() else { return Vec::new() };
        let open = |name: String| {
            let place = call.scope().locate_to_read(name.as_ref(), Follow::No).ok()?;
            Some((Lent::out(call.grants().open_place(&place).ok()?), name))
        };
        call.scope().readable_names().into_iter().filter_map(open).collect()
    }
}

/// Refuses an address, which would otherwise be taken for a path.
pub(crate) fn as_path(text: &str) -> Result<&Path> {
    match text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/')) {
        true => Err(Code::Unsupported
            .because("the bundle has no addresses. Give a path, or use the `holdall` command.")),
        false => Ok(text.as_ref()),
    }
}

fn open(call: &Call, path: &str) -> Result<Handle> {
    call.grants().open_place(&call.scope().locate_to_read(as_path(path)?, Follow::Yes)?)
}

/// A copy in memory. None unless the path leads through a file that can hold others.
fn member(call: &Call, path: &str) -> Option<Result<Handle>> {
    // Only a family that may have documents parsed can have one unpacked.
    call.caller.imports.iter().find(|it| ["render", "finder"].contains(&it.as_str()))?;
    let opened = holders_of(path).find_map(|(outer, inner)| Some((open(call, outer).ok()?, inner)));
    let (Handle::File(holder), inner) = opened? else { return None };
    let name = call.grants().shown(holder.path());
    Some(call.grants().check_member(&holder, inner)?.and_then(|()| {
        let bytes = render::unpack(&holder, &name, inner)?;
        FileHandle::in_memory(format!("{name}/{inner}"), &bytes).map(Handle::File)
    }))
}
