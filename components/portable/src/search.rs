//! `holdall:host/paths` and `holdall:host/finder`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use holdall_base::Code;
use holdall_matching::Search;
use holdall_wasi_tree::{Follow, Handle, Searched};
use wasip2::filesystem::types::Descriptor;

use crate::exports::holdall::host::finder::{
    self, Coverage, FileMatches, FoundFile, Query, Window,
};
use crate::exports::holdall::host::paths::{self, Resolved};
use crate::{Failure, GRANTS, Portable};

holdall_matching::convert_finder_types!(finder);

/// A descriptor does not know its path, which a search needs to find the ignore files above it.
static PATHS: Mutex<BTreeMap<(u64, u64), PathBuf>> = Mutex::new(BTreeMap::new());

impl paths::Guest for Portable {
    fn resolve(path: String) -> Result<Resolved, Failure> {
        let place = GRANTS.locate(path.as_ref(), Follow::Yes)?;
        let handle = place.open(&GRANTS)?;
        PATHS
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(identity(&handle)?, place.path.clone());
        Ok(Resolved { path: GRANTS.shown(&place.path), size: place.size(), handle })
    }
}

impl finder::Guest for Portable {
    fn glob(
        folder: &Descriptor,
        pattern: String,
        window: Window,
    ) -> Result<(Vec<FoundFile>, Coverage), Failure> {
        let Handle::Folder(folder) = reopen(folder)? else {
            return Err(Code::InvalidArgument.because("glob needs a folder, not a file.").into());
        };
        let (found, coverage) =
            search().glob(&Searched { grants: &GRANTS, folder }, &pattern, window.into())?;
        Ok((found.into_iter().map(Into::into).collect(), coverage.into()))
    }

    fn grep(
        target: &Descriptor,
        query: Query,
        window: Window,
    ) -> Result<(Vec<FileMatches>, Coverage), Failure> {
        let (query, window) = (&query.into(), window.into());
        let (found, coverage) = match reopen(target)? {
            Handle::Folder(folder) => {
                search().grep(&Searched { grants: &GRANTS, folder }, query, window)
            }
            Handle::File(it) => {
                search().grep_file((it.file(), it.size()), &GRANTS.shown(it.path()), query, window)
            }
        }?;
        Ok((found.into_iter().map(Into::into).collect(), coverage.into()))
    }
}

/// With no time limit, since whoever ran the command can stop it.
fn search() -> Search<'static, Searched<'static>> {
    Search::plain(Duration::MAX)
}

fn identity(descriptor: &Descriptor) -> holdall_base::Result<(u64, u64)> {
    let hash =
        descriptor.metadata_hash().map_err(|code| holdall_wasi_tree::failed("the file", code))?;
    Ok((hash.lower, hash.upper))
}

fn reopen(descriptor: &Descriptor) -> holdall_base::Result<Handle> {
    let path =
        PATHS.lock().unwrap_or_else(PoisonError::into_inner).get(&identity(descriptor)?).cloned();
    GRANTS.open_place(&GRANTS.locate(&path.unwrap_or_default(), Follow::No)?)
}
