//! Other names for protected paths.
//!
//! A rule protects `.mcp.json`, but if that is a link, what runs is whatever it leads to. git has
//! indirections of its own: a `.git` file, `core.hooksPath`, included configuration and bare
//! repositories. Each of these is an alias, and a file is protected if it is under any of its names.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use holdall_base::{Code, Interrupt, Result, Stamp, locked};
use holdall_text::VERSION_CONTROL;

use crate::directory::Entry;
use crate::grants::Grants;
use crate::handle::Handle;
use crate::names::expand_home;
use crate::rule_cache::{RuleCache, Zone};
use crate::tree::Kind;

/// Links can lead in circles, which give a file endless names.
const MAX_NAMES: usize = 64;
const MAX_GIT_FILE_BYTES: u64 = 1 << 20;
/// git takes a folder with these for a repository.
const REPOSITORY_SIGNS: [&str; 3] = ["HEAD", "objects", "refs"];

/// It remembers each folder, and lists again only those that have changed.
#[derive(Default)]
pub struct Aliases {
    folders: Mutex<HashMap<PathBuf, Listing>>,
}

#[derive(Default)]
struct Listing {
    /// None if it changed too recently for that to tell.
    stamp: Option<Stamp>,
    folders: Vec<OsString>,
    links: Vec<OsString>,
    has_git: bool,
    is_repository: bool,
}

/// What is at or under `real` is also at or under `name`.
struct Alias {
    name: PathBuf,
    real: PathBuf,
}

/// The other names of real paths, as they were at one time.
#[derive(Default)]
pub struct AliasMap(BTreeMap<PathBuf, Vec<PathBuf>>);

impl AliasMap {
    fn of(aliases: Vec<Alias>) -> Self {
        let mut names = BTreeMap::<_, Vec<_>>::new();
        aliases.into_iter().for_each(|it| names.entry(it.real).or_default().push(it.name));
        Self(names)
    }

    /// Keeps the aliases that `is_wanted` accepts, given their real paths and any one name that they lead to.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(&Path, &Path) -> bool) {
        let mut kept = self.0.clone();
        for (real, names) in &mut kept {
            names.retain(|name| {
                is_wanted(real, name) || self.names_of(name).iter().any(|it| is_wanted(real, it))
            });
        }
        kept.retain(|_, names| !names.is_empty());
        self.0 = kept;
    }

    /// The names of a real path, besides itself.
    pub fn names_of(&self, path: &Path) -> Vec<PathBuf> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut names = vec![path.to_owned()];
        for next in 0..MAX_NAMES {
            let Some(name) = names.get(next).cloned() else { break };
            for (real, aliases) in name.ancestors().filter_map(|it| self.0.get_key_value(it)) {
                let rest = name.components().skip(real.components().count());
                for alias in aliases {
                    let other: PathBuf = alias.components().chain(rest.clone()).collect();
                    names.extend((!names.contains(&other)).then_some(other));
                }
            }
        }
        names.split_off(1)
    }

    pub fn real_paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// Whether something at or below a path has another name.
    pub fn has_any_under(&self, path: &Path) -> bool {
        let mut from_here = self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.next().is_some_and(|(real, _)| real.starts_with(path))
    }
}

impl Aliases {
    /// How many folders a thorough search looks into.
    pub const MAX_FOLDERS: usize = 20_000;

    /// Refuses to change a file that is protected under another name. `targets` are real paths,
    /// each with its new content.
    pub fn check(
        &self,
        grants: &Grants,
        targets: &[(&Path, Option<&[u8]>)],
        interrupt: Interrupt<'_>,
    ) -> Result<()> {
        let in_roots: Vec<_> = targets.iter().filter(|it| grants.is_in_a_root(it.0)).collect();
        if in_roots.is_empty() {
            return Ok(());
        }
        let mut above: HashSet<_> =
            in_roots.iter().flat_map(|it| it.0.ancestors().skip(1)).collect();
        above.retain(|it| grants.is_in_a_root(it));
        let aliases = self.find(grants, above, Self::MAX_FOLDERS, interrupt)?;
        for &(path, content) in in_roots {
            let as_repository =
                starts_a_repository(path, content).then(|| path.with_file_name(".git"));
            let mut names = aliases.names_of(path).into_iter().chain(as_repository);
            if let Some(name) = names.find(|name| grants.protects(name)) {
                return Err(Code::Denied.because(format!(
                    "{} is protected, because it stands for {}, and changing that could make a program run code. Ask the user to change it.",
                    grants.shown(path),
                    grants.shown(&name)
                )));
            }
        }
        Ok(())
    }

    /// The aliases that a command may not write through. It looks into so many folders.
    pub fn of_protected_paths(&self, grants: &Grants, most_folders: usize) -> AliasMap {
        let mut found =
            self.find(grants, HashSet::new(), most_folders, &|| Ok(())).unwrap_or_default();
        let mut rules = RuleCache::new(grants.clone());
        found.retain(|_, name| {
            let is_protected =
                |is_folder| matches!(rules.zone(name, is_folder), Zone::Protected | Zone::Git);
            [false, true].into_iter().any(is_protected) || rules.leads_to_protected(name)
        });
        found
    }

    /// Looks into the folders of `always`, and into so many more, nearest to the roots first.
    fn find(
        &self,
        grants: &Grants,
        always: HashSet<&Path>,
        most_folders: usize,
        interrupt: Interrupt<'_>,
    ) -> Result<AliasMap> {
        let mut known = locked(&self.folders);
        let (mut visited, mut aliases) = (HashMap::with_capacity(known.len()), Vec::new());
        let starts = grants.roots().map(|(root, _)| root).chain(always.iter().copied());
        let mut queue: VecDeque<PathBuf> = starts.map(Path::to_owned).collect();
        while let Some(folder) = queue.pop_front() {
            interrupt()?;
            if visited.contains_key(&folder) {
                continue;
            }
            let listing = list(grants, &folder, known.remove(&folder)).unwrap_or_default();
            let room = (most_folders + always.len()).saturating_sub(visited.len() + queue.len());
            queue.extend(listing.folders.iter().take(room).map(|name| folder.join(name)));
            aliases.extend(listing.links.iter().flat_map(|name| link(grants, folder.join(name))));
            if listing.has_git {
                git_aliases(grants, &folder, &mut aliases);
            } else if listing.is_repository {
                aliases.push(Alias { name: folder.join(".git"), real: folder.clone() });
            }
            visited.insert(folder, listing);
        }
        *known = visited;
        Ok(AliasMap::of(aliases))
    }
}

fn list(grants: &Grants, folder: &Path, earlier: Option<Listing>) -> Option<Listing> {
    let stamp = grants.stamp_at(folder)?;
    if let Some(earlier) = earlier.filter(|it| it.stamp == Some(stamp)) {
        return Some(earlier);
    }
    let stamp = Some(stamp).filter(|it| it.unsettled_for().is_zero());
    let (mut listing, mut signs) = (Listing { stamp, ..Listing::default() }, 0);
    for Entry { name, kind } in entries_at(grants, folder)? {
        listing.has_git |= name == ".git";
        signs += usize::from(REPOSITORY_SIGNS.iter().any(|it| name == *it));
        if kind == Kind::Link {
            listing.links.push(name);
        } else if kind == Kind::Folder
            && name != "node_modules"
            && !VERSION_CONTROL.iter().any(|it| name == *it)
        {
            listing.folders.push(name);
        }
    }
    listing.is_repository = signs == REPOSITORY_SIGNS.len();
    if listing.is_repository {
        listing.folders.retain(|name| name != "objects");
    }
    Some(listing)
}

/// For its target, which need not exist, and for each further link on the way there.
fn link(grants: &Grants, name: PathBuf) -> Vec<Alias> {
    let Some(place) = grants.place_ignoring_rules(&name) else { return Vec::new() };
    let on_the_way = place.spellings.into_iter().filter(|it| *it != name);
    on_the_way.chain([place.path]).map(|real| Alias { name: name.clone(), real }).collect()
}

/// For a folder that holds a `.git`.
fn git_aliases(grants: &Grants, folder: &Path, aliases: &mut Vec<Alias>) {
    let name = folder.join(".git");
    let mut add = |path: PathBuf| {
        aliases.extend(
            grants.locate_ignoring_rules(&path).map(|real| Alias { name: name.clone(), real }),
        );
        path
    };
    let text = |path: &Path| text_at(grants, path).unwrap_or_default();
    let mut git_dir = name.clone();
    if let Some(moved) = text(&name).trim().strip_prefix("gitdir:") {
        git_dir = add(folder.join(moved.trim()));
    }
    let common_dir = git_dir.join(text(&git_dir.join("commondir")).trim());
    let mut hooks = vec![common_dir.join("hooks")];
    let mut configs = vec![common_dir.join("config"), git_dir.join("config.worktree")];
    for _ in 0..MAX_NAMES {
        let Some(config) = configs.pop().map(&mut add) else { break };
        for (section, key, value) in settings(&text(&config)) {
            match (&*section, &*key) {
                ("core", "hookspath") => hooks.push(folder.join(value)),
                ("core", "fsmonitor") => drop(add(folder.join(value))),
                ("include" | "includeif", "path") => {
                    configs.push(config.with_file_name("").join(value))
                }
                _ => {}
            }
        }
    }
    for hooks in hooks {
        let entries = entries_at(grants, &add(hooks.clone())).into_iter().flatten();
        entries
            .filter(|it| it.kind == Kind::Link)
            .for_each(|link| drop(add(hooks.join(link.name))));
    }
}

/// With those that are denied.
fn entries_at(grants: &Grants, path: &Path) -> Option<Vec<Entry>> {
    grants.place_ignoring_rules(path)?.as_folder()?.directory.list().ok()
}

fn text_at(grants: &Grants, path: &Path) -> Option<String> {
    let Handle::File(file) = grants.open_place(&grants.place_ignoring_rules(path)?).ok()? else {
        return None;
    };
    let bytes =
        (file.size() <= MAX_GIT_FILE_BYTES).then(|| file.snapshot().ok()).flatten().flatten();
    Some(String::from_utf8_lossy(&bytes?).into())
}

/// The settings of a git configuration: the section and the key in lower case, and the value as a path.
fn settings(config: &str) -> impl Iterator<Item = (String, String, PathBuf)> {
    let mut section = String::new();
    config.lines().filter_map(move |line| {
        if let Some(header) = line.trim().strip_prefix('[') {
            section = header.split([' ', ']']).next()?.to_lowercase();
        }
        let (key, value) = line.split_once('=')?;
        let value = value.split(['#', ';']).next()?.trim().trim_matches('"');
        let is_a_name = !matches!(value, "" | "." | "true" | "false");
        is_a_name
            .then(|| (section.clone(), key.trim().to_lowercase(), expand_home(Path::new(value))))
    })
}

/// With a `HEAD`, two folders that any write can make are a repository, whose `config` git obeys.
fn starts_a_repository(path: &Path, content: Option<&[u8]>) -> bool {
    let is_head = |bytes: &[u8]| {
        bytes.starts_with(b"ref:")
            || bytes.get(..40).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit))
    };
    path.file_name().is_some_and(|it| it.eq_ignore_ascii_case("HEAD"))
        && content.is_some_and(is_head)
}
