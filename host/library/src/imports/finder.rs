//! `holdall:host/finder`.

use std::path::Path;
use std::time::{Duration, Instant};

use holdall_render::Job;
use holdall_search::{self as search, Search, Searched};
use holdall_workspace::{Handle, Mount};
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
        self.find(&folder, window.into(), |search, grants, target, below, window| match target {
            Handle::Folder(folder) => search.glob(
                &Searched::new(grants, folder.clone()),
                &within(&pattern, below),
                window,
            ),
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
        self.find(&target, window.into(), |search, grants, target, below, window| {
            let glob = query.glob.as_ref().map(|glob| within(glob, below));
            let query = &Query { glob, ..query.clone() }.into();
            match target {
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

/// One of the files or folders that a descriptor stands for.
pub(super) struct Part {
    pub(super) handle: Handle,
    /// Set in a union, whose paths are whole addresses.
    pub(super) member: Option<Mount>,
    /// The folder under which the union lists it.
    pub(super) below: String,
}

impl State {
    fn find<T: Found, U: From<T>>(
        &mut self,
        descriptor: &Resource<Descriptor>,
        mut window: search::Window,
        run: impl for<'a> Fn(
            Search<'a>,
            &'a holdall_workspace::Grants,
            &Handle,
            &str,
            search::Window,
        ) -> Result<Answer<T>>,
    ) -> std::result::Result<(Vec<U>, Coverage), Failure> {
        let (started, mut all, mut whole) =
            (Instant::now(), Vec::new(), search::Coverage::default());
        for Part { handle, member, below } in self.parts(descriptor, T::TOOL)? {
            let (found, mut coverage) = self.search(started, &handle, |search, grants| {
                run(search, grants, &handle, &below, window)
            })?;
            let name = |path: &mut String| {
                member.iter().for_each(|member| *path = member.address_of(Path::new(path)))
            };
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

    /// A union is its members, one after another. Anything else is itself.
    pub(super) fn parts(
        &mut self,
        descriptor: &Resource<Descriptor>,
        tool: &str,
    ) -> Result<Vec<Part>> {
        let handle = self.handle(descriptor)?.clone();
        let address = self.searchable.get(&descriptor.rep()).cloned();
        if let Some(it) = &address
            && !(if tool == "glob" { it.allows_glob } else { it.allows_grep })
        {
            let name = self.call.grants().shown(handle.path());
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
                handle: Handle::Folder(self.mount(&member, holdall_workspace::IfMissing::Fail)?),
                member: Some(member),
            })
        };
        members.into_iter().map(part).collect()
    }

    /// A partial answer needs some of the call's time to be printed.
    pub(super) fn search_time(&self) -> Duration {
        let settings = self.call.settings();
        settings.search_timeout.min(settings.call_timeout * 9 / 10)
    }

    pub(super) fn search<T>(
        &self,
        started: Instant,
        target: &Handle,
        run: impl for<'a> FnOnce(Search<'a>, &'a holdall_workspace::Grants) -> Result<Answer<T>>,
    ) -> Result<Answer<T>> {
        let (call, workspace) = (&self.call, self.call.session.workspace());
        // An index knows its root under the workspace's own grants, which a mount adds to.
        let is_indexable = matches!(target, Handle::Folder(_)) && call.mounted.is_none();
        let root = call.grants().root_of(target.path()).filter(|_| is_indexable);
        let known = root.and_then(|root| workspace.indexes.known(root));
        let answer = run(
            Search {
                time_limit: self
                    .search_time()
                    .saturating_sub(Duration::from_secs(started.elapsed().as_secs())),
                interrupt: &call.interrupt(),
                progress: &|folders| {
                    call.report(folders, None, || format!("{folders} folders searched"))
                },
                documents: &|file, name, time_left| {
                    let renderer = &workspace.renderer;
                    let job =
                        Job { deadline: Instant::now() + time_left, interrupt: &call.interrupt() };
                    Some(
                        renderer
                            .open(file, name)
                            .and_then(|mut it| renderer.markdown(&mut it, job)),
                    )
                },
                known: known.as_ref(),
            },
            call.grants(),
        )?;
        if let (Some(root), None) = (root, known) {
            workspace.indexes.note_scan(root, answer.1.listed);
        }
        Ok(answer)
    }
}

/// A glob as it applies in a member that is listed as the folder `below`, as `work://shared` is.
pub(super) fn within(glob: &str, below: &str) -> String {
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
