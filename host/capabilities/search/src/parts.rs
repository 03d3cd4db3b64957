//! The files or folders that one descriptor stands for.

use std::path::Path;

use holdall_addresses::Searchable;
use holdall_base::{Code, Result};
use holdall_engine::State;
use holdall_tree::{Handle, IfMissing, Mount};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

pub struct Part {
    pub handle: Handle,
    /// Set in a union, whose paths are whole addresses.
    member: Option<Mount>,
    /// The folder under which the union lists it, as `work://` lists `shared`.
    below: String,
}

impl Part {
    /// A path within it, as a result gives it.
    pub fn name(&self, path: &Path) -> String {
        self.member.as_ref().map_or_else(|| path.to_string_lossy().into(), |it| it.address_of(path))
    }

    /// A glob over the whole, as it applies in this part.
    pub fn glob(&self, glob: &str) -> String {
        let (sign, rest) = glob.split_at(usize::from(glob.starts_with('!')));
        match rest.trim_start_matches("./").split_once('/') {
            _ if self.below.is_empty() => glob.into(),
            Some((first, rest)) if first == self.below || first == "*" => {
                format!("{sign}./{}", if rest.is_empty() { "**" } else { rest })
            }
            _ => glob.into(),
        }
    }
}

/// A union is its members, one after another. Anything else is itself.
pub fn parts_of(
    state: &mut State,
    descriptor: &Resource<Descriptor>,
    tool: &str,
) -> Result<Vec<Part>> {
    let handle = state.handle(descriptor)?.clone();
    let address = state.note_on::<Searchable>(descriptor).cloned();
    if let Some(it) = &address
        && !(if tool == "glob" { it.allows_glob } else { it.allows_grep })
    {
        let name = state.call.grants().shown(handle.path());
        let works = if it.allows_grep { "read or grep" } else { "read" };
        return Err(
            Code::Unsupported.because(format!("{tool} does not work on {name}. Use {works}."))
        );
    }
    let Some(members) = address.and_then(|it| it.members) else {
        return Ok(vec![Part { handle, member: None, below: String::new() }]);
    };
    let top = members.first().map(|it| it.address.clone()).filter(|it| it.ends_with('/'));
    let part = |member: Mount| {
        let below = top.as_ref().and_then(|top| member.address.strip_prefix(top));
        Ok(Part {
            below: below.unwrap_or_default().into(),
            handle: Handle::Folder(state.call.mount(&member, IfMissing::Fail)?),
            member: Some(member),
        })
    };
    members.into_iter().map(part).collect()
}
