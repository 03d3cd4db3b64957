//! `holdall:host/finder`.

use std::time::Instant;

use holdall_base::{Code, Result};
use holdall_engine::State;
use holdall_matching as search;
use holdall_tree::{Grants, Handle};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::capability::{Answer, Finder};
use crate::parts::{Part, parts_of};
use crate::searched::{Search, Searched};
use crate::wit::finder::{self, Coverage, Failure, FileMatches, FoundFile, Host, Query, Window};

holdall_matching::convert_finder_types!(finder);

/// What a search finds in one file.
trait Found {
    const TOOL: &str;
    fn path(&mut self) -> &mut String;
    /// The items and the bytes that it takes of a window.
    fn weight(&self) -> (u64, usize);
}

impl Host for State {
    fn glob(
        &mut self,
        folder: Resource<Descriptor>,
        pattern: String,
        window: Window,
    ) -> std::result::Result<(Vec<FoundFile>, Coverage), Failure> {
        find(self, &folder, window.into(), |search, grants, part, window| match &part.handle {
            Handle::Folder(folder) => {
                search.glob(&Searched::new(grants, folder.clone()), &part.glob(&pattern), window)
            }
            Handle::File(file) => Err(Code::InvalidArgument.because(format!(
                "{} is a file. Set `path` to a folder.",
                grants.shown(file.path())
            ))),
        })
    }

    fn grep(
        &mut self,
        target: Resource<Descriptor>,
        query: Query,
        window: Window,
    ) -> std::result::Result<(Vec<FileMatches>, Coverage), Failure> {
        find(self, &target, window.into(), |search, grants, part, window| {
            let glob = query.glob.as_ref().map(|glob| part.glob(glob));
            let query = &Query { glob, ..query.clone() }.into();
            match &part.handle {
                Handle::Folder(it) => {
                    search.grep(&Searched::new(grants, it.clone()), query, window)
                }
                Handle::File(it) => search.grep_file(
                    (it.file(), it.size()),
                    &grants.shown(it.path()),
                    query,
                    window,
                ),
            }
        })
    }
}

fn find<T: Found, U: From<T>>(
    state: &mut State,
    descriptor: &Resource<Descriptor>,
    mut window: search::Window,
    run: impl for<'a> Fn(Search<'a>, &'a Grants, &Part, search::Window) -> Result<Answer<T>>,
) -> std::result::Result<(Vec<U>, Coverage), Failure> {
    let (started, mut all, mut whole) = (Instant::now(), Vec::new(), search::Coverage::default());
    let finder = state.capability::<Finder>();
    for part in parts_of(state, descriptor, T::TOOL)? {
        let (found, mut coverage) =
            finder.search(&state.call, started, &part.handle, |search, grants| {
                run(search, grants, &part, window)
            })?;
        let name = |path: &mut String| *path = part.name(path.as_ref());
        window.skip -= coverage.skipped;
        for mut file in found {
            let (items, bytes) = file.weight();
            window.take =
                if bytes > window.max_bytes { 0 } else { window.take.saturating_sub(items) };
            window.max_bytes = window.max_bytes.saturating_sub(bytes);
            name(file.path());
            all.push(U::from(file));
        }
        coverage.first_unreadable.iter_mut().for_each(|(path, _)| name(path));
        whole.extend(coverage);
        if whole.more || whole.timed_out.is_some() {
            break;
        }
    }
    Ok((all, whole.into()))
}

impl Found for search::FoundFile {
    const TOOL: &str = "glob";

    fn path(&mut self) -> &mut String {
        &mut self.path
    }

    fn weight(&self) -> (u64, usize) {
        (1, self.path.len())
    }
}

impl Found for search::FileMatches {
    const TOOL: &str = "grep";

    fn path(&mut self) -> &mut String {
        &mut self.path
    }

    fn weight(&self) -> (u64, usize) {
        (
            self.lines.len().max(1) as u64,
            self.path.len() + self.lines.iter().map(|it| it.text.len()).sum::<usize>(),
        )
    }
}
