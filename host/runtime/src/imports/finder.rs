//! `holdall:host/finder`.

use std::path::Path;
use std::time::Instant;

use holdall_render::Job;
use holdall_search::{self as search, Search};
use holdall_workspace::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::finder::{self, Coverage, Failure, FileMatches, FoundFile, Host, Query, Window};
use crate::{Code, Result};

holdall_search::convert_finder_types!(finder);

type Answer<T> = (Vec<T>, search::Coverage);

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
        self.find(&folder, window.into(), |search, target, below, window| match target {
            Handle::Folder(folder) => search.glob(folder, &within(&pattern, below), window),
            Handle::File(file) => Err(Code::InvalidArgument.because(format!(
                "{} is a file. Set `path` to a folder.",
                search.grants.shown(file.path())
            ))),
        })
    }

    fn grep(
        &mut self,
        target: Resource<Descriptor>,
        query: Query,
        window: Window,
    ) -> std::result::Result<(Vec<FileMatches>, Coverage), Failure> {
        self.find(&target, window.into(), |search, target, below, window| {
            let glob = query.glob.as_ref().map(|glob| within(glob, below));
            search.grep(target, &Query { glob, ..query.clone() }.into(), window)
        })
    }
}

impl State {
    fn find<T: Found, U: From<T>>(
        &mut self,
        descriptor: &Resource<Descriptor>,
        mut window: search::Window,
        run: impl Fn(Search<'_>, &Handle, &str, search::Window) -> Result<Answer<T>>,
    ) -> std::result::Result<(Vec<U>, Coverage), Failure> {
        let (started, target) = (Instant::now(), self.handle(descriptor)?.clone());
        let address = self.searchable.get(&descriptor.rep()).cloned();
        if let Some(it) = address
            .as_ref()
            .filter(|it| !(if T::TOOL == "glob" { it.allows_glob } else { it.allows_grep }))
        {
            let (name, works) = (
                self.call.grants().shown(target.path()),
                if it.allows_grep { "read or grep" } else { "read" },
            );
            return Err(Code::Unsupported
                .because(format!("{} does not work on {name}. Use {works}.", T::TOOL))
                .into());
        }
        let Some(members) = address.and_then(|it| it.members) else {
            let (found, coverage) =
                self.search(started, |search| run(search, &target, "", window))?;
            return Ok((found.into_iter().map(U::from).collect(), coverage.into()));
        };
        // A union is its members, one after another, and its paths are whole addresses.
        let (mut all, mut whole) = (Vec::new(), search::Coverage::default());
        for member in &members {
            let below = member
                .address
                .strip_prefix(&members[0].address)
                .filter(|_| members[0].address.ends_with('/'))
                .unwrap_or_default();
            let folder = Handle::Folder(self.mount(member, false)?);
            let (found, mut coverage) =
                self.search(started, |search| run(search, &folder, below, window))?;
            window.skip -= coverage.skipped;
            for mut file in found {
                let (items, bytes) = file.weight();
                window.take =
                    if bytes > window.max_bytes { 0 } else { window.take.saturating_sub(items) };
                window.max_bytes = window.max_bytes.saturating_sub(bytes);
                *file.path() = member.address_of(Path::new(file.path()));
                all.push(U::from(file));
            }
            coverage.first_unreadable = coverage
                .first_unreadable
                .map(|(path, why)| (member.address_of(Path::new(&path)), why));
            whole.extend(coverage);
            if whole.more || whole.timed_out.is_some() {
                break;
            }
        }
        Ok((all, whole.into()))
    }

    fn search<T>(&self, started: Instant, run: impl FnOnce(Search<'_>) -> T) -> T {
        let (call, settings) = (&self.call, self.call.settings());
        // A partial answer needs some of the call's time to be printed.
        let limit = settings.search_timeout.min(settings.call_timeout * 9 / 10);
        let spent = std::time::Duration::from_secs(started.elapsed().as_secs());
        run(Search {
            grants: call.grants(),
            time_limit: limit.saturating_sub(spent),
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
        })
    }
}

/// A glob as it applies in a member that is listed as the folder `below`, as `work://shared` is.
fn within(glob: &str, below: &str) -> String {
    let (sign, rest) = glob.split_at(usize::from(glob.starts_with('!')));
    match rest.trim_start_matches("./").split_once('/') {
        _ if below.is_empty() => glob.into(),
        Some((first, rest)) if first == below || first == "*" => {
            format!("{sign}./{}", if rest.is_empty() { "**" } else { rest })
        }
        _ => glob.into(),
    }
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
