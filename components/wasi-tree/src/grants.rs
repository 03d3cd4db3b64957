//! Following a path from the preopened folders.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::{Code, Result};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorStat, DescriptorType, ErrorCode, PathFlags};

use crate::Folder;

/// WASI does not tell where a relative preopen lies, so it is given a place.
const WORKING_FOLDER: &str = "/(cwd)";
const MAX_LINKS: usize = 40;

pub struct Grants {
    roots: Vec<Folder>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Follow {
    Yes,
    No,
}

/// Where a path leads. Nothing need be there.
pub struct Place {
    pub path: PathBuf,
    pub root: Arc<Descriptor>,
    /// From `root`, through no link.
    pub relative: String,
    pub stat: Option<DescriptorStat>,
}

impl Grants {
    pub fn preopened() -> Self {
        let root = |(descriptor, name): (Descriptor, String)| {
            let mut path = PathBuf::from(WORKING_FOLDER);
            names(&name, &mut path).iter().for_each(|name| step(&mut path, name));
            Folder { path, descriptor: Arc::new(descriptor) }
        };
        Self { roots: preopens::get_directories().into_iter().map(root).collect() }
    }

    /// A path as results give it: relative to the first root, if it lies there.
    pub fn shown(&self, path: &Path) -> String {
        let relative = self.roots.first().and_then(|root| path.strip_prefix(&root.path).ok());
        Some(relative.unwrap_or(path).to_string_lossy())
            .filter(|it| !it.is_empty())
            .map_or(".".into(), Into::into)
    }

    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        self.holder(path).map(|root| &*root.path)
    }

    pub fn locate(&self, path: &Path, follow: Follow) -> Result<Place> {
        if path.to_string_lossy().contains("://") {
            return Err(Code::Unsupported.because(
                "the bundle has no addresses. Give a path, or use the `holdall` command.",
            ));
        }
        let first = self.roots.first().ok_or_else(|| {
            Code::OutsideGrant.because(
                "no folder has been granted. Run it with --dir, as in `wasmtime run --dir .`.",
            )
        })?;
        self.locate_under(first, path, follow)
    }

    pub fn locate_under(&self, folder: &Folder, path: &Path, follow: Follow) -> Result<Place> {
        let (given, mut at, mut links) = (path.to_string_lossy(), folder.path.clone(), 0);
        if given.is_empty() || given.contains('\0') {
            return Err(Code::InvalidArgument
                .because("the path is empty, or has a NUL in it. Name a file."));
        }
        let outside = || {
            Code::OutsideGrant.because(format!("{given} leads outside the granted folders, or through an absolute link. Use a path inside them, or grant more with --dir."))
        };
        let mut ahead = names(&given, &mut at);
        while let Some(name) = ahead.pop_front() {
            step(&mut at, &name);
            let Some(place) = self.place(&at)? else { continue };
            match place.stat.map(|stat| stat.type_) {
                Some(DescriptorType::SymbolicLink)
                    if follow == Follow::Yes || !ahead.is_empty() =>
                {
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(Code::InvalidArgument.because(format!(
                            "{given} goes through too many links. Repair them."
                        )));
                    }
                    let target = place.root.readlink_at(&place.relative).map_err(|_| outside())?;
                    at.pop();
                    ahead = names(&target, &mut at).into_iter().chain(ahead).collect();
                }
                Some(DescriptorType::Directory) => {}
                None if !ahead.iter().any(|name| name == "..") => {}
                _ if ahead.is_empty() => {}
                _ => {
                    return Err(Code::NotFound.because(format!(
                        "there is no folder {}. Check the path.",
                        self.shown(&at)
                    )));
                }
            }
        }
        self.place(&at)?.ok_or_else(outside)
    }

    fn holder(&self, path: &Path) -> Option<&Folder> {
        let holders = self.roots.iter().filter(|root| path.starts_with(&root.path));
        holders.max_by_key(|root| root.path.as_os_str().len())
    }

    /// None outside the roots.
    fn place(&self, path: &Path) -> Result<Option<Place>> {
        let Some(root) = self.holder(path) else { return Ok(None) };
        let relative = Path::new(".").join(path.strip_prefix(&root.path).unwrap_or(path));
        let relative = relative.to_string_lossy().into_owned();
        let stat = match root.descriptor.stat_at(PathFlags::empty(), &relative) {
            Err(ErrorCode::NoEntry) => None,
            stat => Some(stat.map_err(|code| crate::error::failed(self.shown(path), code))?),
        };
        Ok(Some(Place { path: path.into(), root: Arc::clone(&root.descriptor), relative, stat }))
    }
}

/// The names in a path. An absolute one moves `start` to the top.
fn names(path: &str, start: &mut PathBuf) -> VecDeque<String> {
    if path.starts_with('/') {
        *start = "/".into();
    }
    path.split('/').map(String::from).collect()
}

fn step(at: &mut PathBuf, name: &str) {
    match name {
        "" | "." => {}
        ".." => _ = at.pop(),
        _ => at.push(name),
    }
}
