//! `holdall:host/finder`.

use std::time::Instant;

use holdall_render::Job;
use holdall_search::{self as search, Search};
use holdall_workspace::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::finder::{self, Coverage, Failure, FileMatches, FoundFile, Host, Query, Window};
use crate::Code;

holdall_search::convert_finder_types!(finder);

impl Host for State {
    fn glob(
        &mut self,
        folder: Resource<Descriptor>,
        pattern: String,
        window: Window,
    ) -> Result<(Vec<FoundFile>, Coverage), Failure> {
        let Handle::Folder(folder) = self.handle(&folder)? else {
            return Err(Code::InvalidArgument.because("glob needs a folder, not a file.").into());
        };
        self.search(|search| search.glob(folder, &pattern, window.into()))
    }

    fn grep(
        &mut self,
        target: Resource<Descriptor>,
        query: Query,
        window: Window,
    ) -> Result<(Vec<FileMatches>, Coverage), Failure> {
        let target = self.handle(&target)?;
        self.search(|search| search.grep(target, &query.into(), window.into()))
    }
}

impl State {
    fn search<T, U: From<T>>(
        &self,
        run: impl FnOnce(Search<'_>) -> crate::Result<(Vec<T>, search::Coverage)>,
    ) -> Result<(Vec<U>, Coverage), Failure> {
        let (call, settings) = (&self.call, self.call.settings());
        // A partial answer needs some of the call's time to be printed.
        let time_limit = settings.search_timeout.min(settings.call_timeout * 9 / 10);
        let (found, coverage) = run(Search {
            grants: call.grants(),
            time_limit,
            interrupt: &call.interrupt(),
            progress: &|folders| {
                call.report(folders, None, || format!("{folders} folders searched"))
            },
            documents: &|file, name, time_left| {
                let renderer = &call.session.workspace().renderer;
                let job =
                    Job { deadline: Instant::now() + time_left, interrupt: &call.interrupt() };
                Some(renderer.open(file, name).and_then(|mut it| renderer.markdown(&mut it, job)))
            },
        })?;
        Ok((found.into_iter().map(U::from).collect(), coverage.into()))
    }
}
