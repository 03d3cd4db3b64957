//! `holdall:host/finder`.

use holdall_search::{self as search, Search};
use holdall_workspace::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::finder::{
    Coverage, Failure, FileMatches, FoundFile, FoundLine, Host, Query, Unit, Window,
};
use crate::Code;

/// The host holds a window's items, outside the guest's memory cap.
const MAX_WINDOW_BYTES: u32 = 16 << 20;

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
        })?;
        let search::Coverage {
            skipped,
            more,
            timed_out,
            passed_ignored,
            binary,
            unreadable,
            first_unreadable,
        } = coverage;
        let timed_out = timed_out.then_some(time_limit.as_millis() as u32);
        let coverage = Coverage {
            skipped,
            more,
            timed_out,
            passed_ignored,
            binary,
            unreadable,
            first_unreadable,
        };
        Ok((found.into_iter().map(U::from).collect(), coverage))
    }
}

impl From<Window> for search::Window {
    fn from(Window { skip, take, max_bytes }: Window) -> Self {
        Self { skip, take, max_bytes: max_bytes.min(MAX_WINDOW_BYTES) as usize }
    }
}

impl From<Query> for search::Query {
    fn from(query: Query) -> Self {
        Self {
            pattern: query.pattern,
            glob: query.glob,
            file_type: query.file_type,
            ignore_case: query.ignore_case,
            literal: query.literal,
            multiline: query.multiline,
            unit: match query.unit {
                Unit::Line => search::Unit::Line,
                Unit::File => search::Unit::File,
                Unit::CountedFile => search::Unit::CountedFile,
            },
            before: query.before as usize,
            after: query.after as usize,
            max_matches_per_file: query.max_matches_per_file.into(),
            max_line_chars: query.max_line_chars as usize,
        }
    }
}

impl From<search::FoundFile> for FoundFile {
    fn from(search::FoundFile { path, ignored }: search::FoundFile) -> Self {
        Self { path, ignored }
    }
}

impl From<search::FileMatches> for FileMatches {
    fn from(search::FileMatches { path, lines, count, capped_at }: search::FileMatches) -> Self {
        let line = |search::FoundLine { number, text, matches, cut }| FoundLine {
            number,
            text,
            matches,
            cut,
        };
        Self { path, lines: lines.into_iter().map(line).collect(), count, capped_at }
    }
}
