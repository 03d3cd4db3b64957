//! Options, the environment and the configuration file, merged in that order of precedence.
//!
//! Lists are joined, with the command line's items first.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use clap::ArgMatches;
use holdall::{Access, Code, Error, Policy, Result, Settings};
use serde::Deserialize;

use crate::grammar::Options;

pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) policy: Policy,
    pub(crate) session: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    root: List<PathBuf>,
    #[serde(alias = "root-ro")]
    root_ro: List<PathBuf>,
    deny: List<String>,
    protected: Option<List<String>>,
    plan: bool,
    session: Option<String>,
    #[serde(alias = "state-dir")]
    state_dir: Option<PathBuf>,
    #[serde(alias = "cache-dir")]
    cache_dir: Option<PathBuf>,
    #[serde(alias = "max-result-tokens")]
    max_result_tokens: Option<u32>,
    max_file_bytes: Option<u64>,
    max_concurrent_calls: Option<u32>,
    call_timeout_ms: Option<u64>,
    search_timeout_ms: Option<u64>,
    compile_timeout_ms: Option<u64>,
    history_max_days: Option<u32>,
    history_max_bytes: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
enum List<T> {
    One(T),
    Many(Vec<T>),
}

impl Config {
    pub(crate) fn of(before: &ArgMatches, after: &ArgMatches) -> Result<Self> {
        let options = Options([before, after]);
        let mut policy = Policy::default();
        let (file, base) = match options.last::<PathBuf>("config") {
            Some(path) => {
                // It decides what tools may do, so they must not be able to change it.
                policy.private.push(path.clone());
                (File::read(&path)?, path.with_file_name(""))
            }
            None => Default::default(),
        };
        let in_file = |path| locate(&base, path);

        let writable = options.all("root").into_iter().chain(file.root.items().map(in_file));
        let read_only = options.all("root-ro").into_iter().chain(file.root_ro.items().map(in_file));
        policy = writable.fold(policy, |policy, root| policy.grant(root, Access::ReadWrite));
        policy = read_only.fold(policy, |policy, root| policy.grant(root, Access::ReadOnly));
        policy.deny = options.all("deny").into_iter().chain(file.deny.items()).collect();
        policy.plan = file.plan || options.all("plan").contains(&true);
        set(&mut policy.protected, file.protected.map(|rules| rules.items().collect()));
        set(&mut policy.max_file_bytes, file.max_file_bytes);
        set(&mut policy.retention.max_bytes, file.history_max_bytes);
        let days = |days| Duration::from_secs(24 * 60 * 60) * days;
        set(&mut policy.retention.max_age, file.history_max_days.map(days));

        let folder = |option, variable, configured: Option<PathBuf>| {
            let from_env = || env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
            options.last(option).or_else(from_env).or_else(|| configured.map(in_file))
        };
        let mut settings = Settings::default();
        // The running program itself, even if a tool has since replaced the file that it came from.
        settings.helper = Some("/proc/self/exe".into());
        settings.state_dir = folder("state-dir", "HOLDALL_STATE_DIR", file.state_dir);
        settings.cache_dir = folder("cache-dir", "HOLDALL_CACHE_DIR", file.cache_dir);
        let tokens = options.last("max-result-tokens").or(file.max_result_tokens);
        set(&mut settings.max_result_tokens, tokens);
        set(&mut settings.max_concurrent_calls, file.max_concurrent_calls);
        set(&mut settings.call_timeout, file.call_timeout_ms.map(Duration::from_millis));
        set(&mut settings.search_timeout, file.search_timeout_ms.map(Duration::from_millis));
        set(&mut settings.compile_timeout, file.compile_timeout_ms.map(Duration::from_millis));
        Ok(Self { settings, policy, session: options.last("session").or(file.session) })
    }
}

impl File {
    fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| Error::io(path.display(), &error))?;
        toml::from_str(&text)
            .map_err(|error| Code::InvalidArgument.because(format!("{}: {error}", path.display())))
    }
}

impl<T> List<T> {
    fn items(self) -> impl Iterator<Item = T> {
        match self {
            Self::One(item) => vec![item].into_iter(),
            Self::Many(items) => items.into_iter(),
        }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

/// A path in the file starts at the file's folder, or with `~` at the user's.
fn locate(base: &Path, path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

fn set<T>(setting: &mut T, chosen: Option<T>) {
    if let Some(chosen) = chosen {
        *setting = chosen;
    }
}
