//! Options, the environment and the configuration file, merged in that order of precedence.
//!
//! Lists are joined, with the command line's items first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use clap::ArgMatches;
use holdall::{
    Access, Checker, Code, Confinement, Error, McpServer, Policy, ProgramPolicy, PromptOptions,
    ResearchService, Result, Settings,
};
use serde::Deserialize;

use crate::grammar::Options;
use crate::plugin::load::{Choice, Choices};

pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) policy: Policy,
    pub(crate) session: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) plugins: Choices,
    pub(crate) prompt: PromptOptions,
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
    #[serde(alias = "allow-shell")]
    allow_shell: bool,
    #[serde(alias = "allow-checkers")]
    allow_checkers: bool,
    session: Option<String>,
    #[serde(alias = "state-dir")]
    state_dir: Option<PathBuf>,
    #[serde(alias = "cache-dir")]
    cache_dir: Option<PathBuf>,
    #[serde(alias = "max-result-tokens")]
    max_result_tokens: Option<u32>,
    media: Option<String>,
    document_cache_bytes: Option<u64>,
    ocr_languages: Option<String>,
    grep_index_min_files: Option<u64>,
    grep_index_bytes: Option<u64>,
    embedding_model: Option<PathBuf>,
    unattended: bool,
    product_name: Option<String>,
    suppress_repeat_reads: bool,
    managed_skills_dir: Option<PathBuf>,
    shared_dir: Option<PathBuf>,
    journal_dir: Option<PathBuf>,
    #[serde(alias = "mcpServers")]
    mcp_servers: BTreeMap<String, McpServer>,
    max_file_bytes: Option<u64>,
    max_concurrent_calls: Option<u32>,
    call_timeout_ms: Option<u64>,
    search_timeout_ms: Option<u64>,
    compile_timeout_ms: Option<u64>,
    history_max_days: Option<u32>,
    history_max_bytes: Option<u64>,
    awr_base_url: Option<String>,
    awr_api_key: Option<String>,
    shell: Shell,
    checkers: Vec<CheckerRow>,
    plugin: List<PathBuf>,
    trusted_keys: List<String>,
    plugins: BTreeMap<String, Choice>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Shell {
    confinement: Option<String>,
    network: bool,
    read: List<PathBuf>,
    write: List<PathBuf>,
    env: List<String>,
    max_processes: Option<u64>,
    max_memory_bytes: Option<u64>,
    max_file_bytes: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CheckerRow {
    language: Option<String>,
    suffix: Option<String>,
    project: Option<String>,
    command: Vec<String>,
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
        policy.allow_shell = file.allow_shell || options.all("allow-shell").contains(&true);
        policy.allow_checkers =
            file.allow_checkers || options.all("allow-checkers").contains(&true);
        policy.programs = file.shell.policy(&base)?;
        policy.programs.checkers =
            file.checkers.into_iter().map(CheckerRow::checker).collect::<Result<_>>()?;
        set(&mut policy.protected, file.protected.map(|rules| rules.items().collect()));
        set(&mut policy.max_file_bytes, file.max_file_bytes);
        set(&mut policy.retention.max_bytes, file.history_max_bytes);
        let days = |days| Duration::from_secs(24 * 60 * 60) * days;
        set(&mut policy.retention.max_age, file.history_max_days.map(days));

        policy.programs.holdall = Some("/proc/self/exe".into());
        let real_base = Path::new(".").join(&base).canonicalize().unwrap_or_default();
        let absolute = |path: Option<PathBuf>| Some(without_dots(&locate(&real_base, path?)));
        policy.sources.home = env::home_dir().filter(|home| home.is_absolute());
        policy.sources.managed_skills = absolute(file.managed_skills_dir);
        (policy.sources.shared, policy.sources.journal) =
            (absolute(file.shared_dir), absolute(file.journal_dir));
        let mut prompt = PromptOptions::default();
        prompt.unattended = file.unattended || options.all("unattended").contains(&true);
        set(&mut prompt.product_name, file.product_name);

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
        set(
            &mut settings.media,
            options
                .last("media")
                .or(prompt.unattended.then(|| "none".into()))
                .or(file.media)
                .map(|it| it.parse())
                .transpose()?,
        );
        set(&mut settings.document_cache_bytes, file.document_cache_bytes);
        (settings.mcp_servers, settings.suppress_repeat_reads) =
            (file.mcp_servers, file.suppress_repeat_reads);
        settings
            .mcp_servers
            .values_mut()
            .for_each(|server| server.cwd = absolute(server.cwd.take()));
        settings.index_in_background = matches!(before.subcommand_name(), Some("serve" | "reader"));
        set(&mut settings.grep_index_min_files, file.grep_index_min_files);
        set(&mut settings.grep_index_bytes, file.grep_index_bytes);
        settings.embedding_model = absolute(file.embedding_model);
        set(&mut settings.ocr_languages, file.ocr_languages);
        set(&mut settings.max_concurrent_calls, file.max_concurrent_calls);
        set(&mut settings.call_timeout, file.call_timeout_ms.map(Duration::from_millis));
        set(&mut settings.search_timeout, file.search_timeout_ms.map(Duration::from_millis));
        set(&mut settings.compile_timeout, file.compile_timeout_ms.map(Duration::from_millis));
        let variable = |name| env::var(name).ok().filter(|it| !it.trim().is_empty());
        let service = variable("AWR_BASE_URL")
            .or(file.awr_base_url)
            .zip(variable("AWR_API_KEY").or(file.awr_api_key));
        settings.research =
            service.map(|(url, key)| ResearchService::new(&url, &key)).transpose()?;

        let files = options.all("plugin").into_iter().chain(file.plugin.items().map(in_file));
        let plugins = Choices {
            files: files.collect(),
            trusted_keys: file.trusted_keys.items().collect(),
            by_name: file.plugins,
        };
        plugins.check()?;
        // A tool that replaced one would get its grants at the next start.
        policy.private.extend(plugins.files.iter().filter(|path| path.is_file()).cloned());
        // The artifacts command belongs to the session that it was started in.
        let scope = variable(crate::feeds::SCOPE_VARIABLE)
            .filter(|_| before.subcommand_name() == Some("artifacts"));
        let session = options.last("session").or(scope).or(file.session);
        Ok(Self { settings, policy, plugins, prompt, session, agent: options.last("agent") })
    }
}

impl File {
    fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| Error::io(path.display(), &error))?;
        // The error's own text would quote the line, which may hold a key.
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Code::InvalidArgument.because(format!(
                "{}, line {line}: {}",
                path.display(),
                error.message()
            ))
        })
    }
}

impl Shell {
    fn policy(self, base: &Path) -> Result<ProgramPolicy> {
        let mut policy = ProgramPolicy::default();
        policy.confinement = match self.confinement.as_deref() {
            None | Some("auto") => Confinement::Auto,
            Some("bubblewrap") => Confinement::Bubblewrap,
            Some("landlock") => Confinement::Landlock,
            Some("none") => Confinement::None,
            Some(_) => {
                let message = "`shell.confinement` must be auto, bubblewrap, landlock or none.";
                return Err(Code::InvalidArgument.because(message));
            }
        };
        policy.network = self.network;
        policy.read = self.read.items().map(|path| locate(base, path)).collect();
        policy.write = self.write.items().map(|path| locate(base, path)).collect();
        policy.env = self.env.items().collect();
        set(&mut policy.limits.processes, self.max_processes);
        set(&mut policy.limits.memory_bytes, self.max_memory_bytes);
        set(&mut policy.limits.file_bytes, self.max_file_bytes);
        Ok(policy)
    }
}

impl CheckerRow {
    fn checker(self) -> Result<Checker> {
        if self.command.is_empty() || self.language.is_none() && self.suffix.is_none() {
            let message = "each of [[checkers]] needs a `command`, and a `language` or a `suffix`.";
            return Err(Code::InvalidArgument.because(message));
        }
        let mut checker = Checker::new(self.command);
        (checker.language, checker.suffix, checker.project) =
            (self.language, self.suffix, self.project);
        Ok(checker)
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

/// Whether a folder lies in a root is told from its spelling.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for name in path {
        if name != ".." || !plain.pop() {
            plain.push(name);
        }
    }
    plain
}
