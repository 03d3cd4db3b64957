//! Options, the environment and the configuration file, merged in that order of precedence.
//!
//! Lists are joined, with the command line's items first.

mod file;
mod storage;
mod tenants;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use clap::ArgMatches;
use holdall::{Access, Code, Error, Policy, PromptOptions, ResearchService, Result, Settings};
use holdall_plugins::{IndexSource, public_key};
use holdall_tree::{expand_home, without_dots};

use self::file::{CheckerRow, File};
use self::storage::StorageTable;
pub(crate) use self::tenants::Tenancy;
use crate::grammar::Options;
use crate::plugin::choices::Choices;

/// A host with tenants runs this many calls at once, unless told otherwise.
const CALLS_WITH_TENANTS: u32 = 256;

/// The command line and the file's text, from which each tenant's configuration is made.
#[derive(Clone)]
pub(crate) struct Source {
    matches: [ArgMatches; 2],
    path: Option<PathBuf>,
    text: String,
}

pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) policy: Policy,
    pub(crate) session: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) plugins: Arc<Choices>,
    pub(crate) prompt: PromptOptions,
    pub(crate) http: holdall_service::Options,
    pub(crate) requests_per_second: Option<NonZeroU32>,
}

impl Source {
    pub(crate) fn read(before: &ArgMatches, after: &ArgMatches) -> Result<Self> {
        let path = Options([before, after]).last::<PathBuf>("config");
        let read = |path: &PathBuf| {
            fs::read_to_string(path).map_err(|error| Error::io(path.display(), &error))
        };
        let text = path.as_ref().map(read).transpose()?.unwrap_or_default();
        Ok(Self { matches: [before.clone(), after.clone()], path, text })
    }

    pub(crate) fn read_again(&self) -> Result<Self> {
        Self::read(&self.matches[0], &self.matches[1])
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// That of `--tenant`, if it is given.
    pub(crate) fn config(&self) -> Result<Config> {
        let file = self.file()?;
        match ["tenant", "workspace"].map(|it| self.options().last::<String>(it)) {
            [Some(name), workspace] => self.tenancy()?.require(self, &name, workspace.as_deref()),
            [None, Some(_)] => {
                Err(Code::InvalidArgument
                    .because("--workspace needs the --tenant that it belongs to."))
            }
            [None, None] => self.merge(file),
        }
    }

    fn options(&self) -> Options<'_> {
        Options(self.matches.each_ref())
    }

    fn file(&self) -> Result<File> {
        File::parse(&self.text, self.path.as_deref().unwrap_or(Path::new("")))
    }

    /// For a path in the file.
    fn absolute(&self, path: Option<PathBuf>) -> Option<PathBuf> {
        let (path, base) =
            (path?, self.path.as_ref().map(|it| it.with_file_name("")).unwrap_or_default());
        Some(without_dots(&locate(
            &Path::new(".").join(base).canonicalize().unwrap_or_default(),
            path,
        )))
    }

    fn merge(&self, file: File) -> Result<Config> {
        let (options, before) = (self.options(), &self.matches[0]);
        let base = self.path.as_ref().map(|it| it.with_file_name("")).unwrap_or_default();
        let mut policy = Policy::default();
        // It decides what tools may do, so they must not be able to change it.
        policy.private.extend(self.path.clone());
        let in_file = |path| locate(&base, path);

        let writable = options.all("root").into_iter().chain(file.root.items().map(in_file));
        let read_only = options.all("root-ro").into_iter().chain(file.root_ro.items().map(in_file));
        policy = writable.fold(policy, |policy, root| policy.grant(root, Access::ReadWrite));
        policy = read_only.fold(policy, |policy, root| policy.grant(root, Access::ReadOnly));
        policy.deny = options.all("deny").into_iter().chain(file.deny.items()).collect();
        policy.plan = file.plan || options.all("plan").contains(&true);
        policy.fork = options.last("fork");
        policy.allow_shell = file.allow_shell || options.all("allow-shell").contains(&true);
        policy.allow_checkers =
            file.allow_checkers || options.all("allow-checkers").contains(&true);
        policy.programs = file.shell.policy(&base)?;
        policy.programs.allow_hosts.extend(options.all("allow-host"));
        policy.programs.checkers =
            file.checkers.into_iter().map(CheckerRow::checker).collect::<Result<_>>()?;
        set(&mut policy.protected, file.protected.map(|rules| rules.items().collect()));
        set(&mut policy.max_file_bytes, file.max_file_bytes);
        set(&mut policy.retention.max_bytes, file.history_max_bytes);
        policy.quotas.stored_bytes = file.max_stored_bytes;
        policy.quotas.written_bytes_per_hour = file.max_written_bytes_per_hour;
        let days = |days| Duration::from_secs(24 * 60 * 60) * days;
        set(&mut policy.retention.max_age, file.history_max_days.map(days));

        policy.programs.holdall = this_program();
        let absolute = |path| self.absolute(path);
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
        settings.helper = this_program();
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
        let with_tenants = (!file.tenants.is_empty() || file.workspaces_dir.is_some())
            .then_some(CALLS_WITH_TENANTS);
        set(&mut settings.max_concurrent_calls, file.max_concurrent_calls.or(with_tenants));
        set(&mut settings.call_timeout, file.call_timeout_ms.map(Duration::from_millis));
        set(&mut settings.search_timeout, file.search_timeout_ms.map(Duration::from_millis));
        set(&mut settings.compile_timeout, file.compile_timeout_ms.map(Duration::from_millis));
        settings.storage = file
            .storage
            .or_else(StorageTable::from_environment)
            .map(StorageTable::open)
            .transpose()?;
        let service = variable("AWR_BASE_URL")
            .or(file.awr_base_url)
            .zip(variable("AWR_API_KEY").or(file.awr_api_key));
        settings.research =
            service.map(|(url, key)| ResearchService::new(&url, &key)).transpose()?;

        let files = options.all("plugin").into_iter().chain(file.plugin.items().map(in_file));
        let index = |it: IndexSource| {
            let source = holdall_plugins::Source::parse_in(
                &absolute(Some(".".into())).unwrap_or_default(),
                &it.source,
            )?;
            Ok(IndexSource { source: source.to_string(), key: public_key(&it.key)? })
        };
        let plugins = Arc::new(Choices {
            indexes: file.plugin_indexes.into_iter().map(index).collect::<Result<_>>()?,
            only_indexed: file.only_indexed_plugins,
            files: files.collect(),
            trusted_keys: file.trusted_keys.items().collect(),
            by_name: file.plugins,
        });
        plugins.check()?;
        // A tool that replaced one would get its grants at the next start.
        policy.private.extend(plugins.files.iter().filter(|path| path.is_file()).cloned());
        // The artifacts command belongs to the session that it was started in.
        let scope = variable(holdall_addresses::SCOPE_VARIABLE)
            .filter(|_| before.subcommand_name() == Some("artifacts"));
        let session = options.last("session").or(scope).or(file.session);
        let (agent, http, requests_per_second) =
            (options.last("agent"), file.http, file.max_requests_per_second);
        Ok(Config { settings, policy, plugins, prompt, session, agent, http, requests_per_second })
    }
}

/// A path in the file starts at the file's folder, or with `~` at the user's.
fn locate(base: &Path, path: PathBuf) -> PathBuf {
    base.join(expand_home(&path))
}

pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|it| !it.trim().is_empty())
}

fn set<T>(setting: &mut T, chosen: Option<T>) {
    if let Some(chosen) = chosen {
        *setting = chosen;
    }
}

/// On Linux it is the running program, even if a tool has since replaced the file that it came from.
fn this_program() -> Option<PathBuf> {
    if cfg!(target_os = "linux") { Some("/proc/self/exe".into()) } else { env::current_exe().ok() }
}
