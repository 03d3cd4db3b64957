//! The keys of the configuration file.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use holdall::{Checker, Code, Confinement, McpServer, ProgramPolicy, Result};
use holdall_plugins::IndexSource;
use serde::Deserialize;

use super::storage::StorageTable;
use super::{locate, set};
use crate::plugin::choices::Choice;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub(super) root: List<PathBuf>,
    #[serde(alias = "root-ro")]
    pub(super) root_ro: List<PathBuf>,
    pub(super) deny: List<String>,
    pub(super) protected: Option<List<String>>,
    pub(super) plan: bool,
    #[serde(alias = "allow-shell")]
    pub(super) allow_shell: bool,
    #[serde(alias = "allow-checkers")]
    pub(super) allow_checkers: bool,
    pub(super) session: Option<String>,
    #[serde(alias = "state-dir")]
    pub(super) state_dir: Option<PathBuf>,
    #[serde(alias = "cache-dir")]
    pub(super) cache_dir: Option<PathBuf>,
    #[serde(alias = "max-result-tokens")]
    pub(super) max_result_tokens: Option<u32>,
    pub(super) media: Option<String>,
    pub(super) document_cache_bytes: Option<u64>,
    pub(super) ocr_languages: Option<String>,
    pub(super) grep_index_min_files: Option<u64>,
    pub(super) grep_index_bytes: Option<u64>,
    pub(super) embedding_model: Option<PathBuf>,
    pub(super) unattended: bool,
    pub(super) product_name: Option<String>,
    pub(super) suppress_repeat_reads: bool,
    pub(super) managed_skills_dir: Option<PathBuf>,
    pub(super) shared_dir: Option<PathBuf>,
    pub(super) journal_dir: Option<PathBuf>,
    #[serde(alias = "mcpServers")]
    pub(super) mcp_servers: BTreeMap<String, McpServer>,
    pub(super) max_file_bytes: Option<u64>,
    pub(super) max_concurrent_calls: Option<u32>,
    pub(super) call_timeout_ms: Option<u64>,
    pub(super) search_timeout_ms: Option<u64>,
    pub(super) compile_timeout_ms: Option<u64>,
    pub(super) history_max_days: Option<u32>,
    pub(super) history_max_bytes: Option<u64>,
    pub(super) awr_base_url: Option<String>,
    pub(super) awr_api_key: Option<String>,
    pub(super) shell: Shell,
    pub(super) checkers: Vec<CheckerRow>,
    pub(super) plugin: List<PathBuf>,
    pub(super) trusted_keys: List<String>,
    pub(super) plugin_indexes: Vec<IndexSource>,
    pub(super) only_indexed_plugins: bool,
    pub(super) plugins: BTreeMap<String, Choice>,
    pub(super) max_stored_bytes: Option<u64>,
    pub(super) max_written_bytes_per_hour: Option<u64>,
    pub(super) max_requests_per_second: Option<NonZeroU32>,
    pub(super) token_sha256: List<String>,
    pub(super) workspaces_dir: Option<PathBuf>,
    pub(super) http: holdall_service::Options,
    pub(super) storage: Option<StorageTable>,
    pub(super) tenants: BTreeMap<String, File>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Shell {
    confinement: Option<String>,
    network: bool,
    allow_hosts: List<String>,
    toolchains: Option<bool>,
    allow_denied_in_git: bool,
    read: List<PathBuf>,
    write: List<PathBuf>,
    env: List<String>,
    max_commands: Option<u32>,
    max_processes: Option<u64>,
    max_memory_bytes: Option<u64>,
    max_resident_bytes: Option<u64>,
    max_file_bytes: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckerRow {
    language: Option<String>,
    suffix: Option<String>,
    project: Option<String>,
    command: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
pub(super) enum List<T> {
    One(T),
    Many(Vec<T>),
}

impl File {
    pub(super) fn parse(text: &str, path: &Path) -> Result<Self> {
        // The error's own text would quote the line, which may hold a key.
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Code::InvalidArgument.because(format!(
                "{}, line {line}: {}",
                path.display(),
                shortened(error.message())
            ))
        })
    }
}

/// An unknown key's error lists every known one. This names the one that was probably meant.
fn shortened(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let Some(unknown) = names.next().filter(|_| message.starts_with("unknown field")) else {
        return message.into();
    };
    let nearest =
        names.map(|it| (strsim::damerau_levenshtein(unknown, it), it)).min().filter(|it| it.0 <= 3);
    nearest.map_or_else(
        || message.into(),
        |(_, meant)| format!("unknown field `{unknown}`. Did you mean `{meant}`?"),
    )
}

impl Shell {
    pub(super) fn policy(self, base: &Path) -> Result<ProgramPolicy> {
        let mut policy = ProgramPolicy::default();
        policy.confinement = match self.confinement.as_deref() {
            None | Some("auto") => Confinement::Auto,
            Some("bubblewrap") => Confinement::Bubblewrap,
            Some("landlock") => Confinement::Landlock,
            Some("seatbelt") => Confinement::Seatbelt,
            Some("none") => Confinement::None,
            Some(_) => {
                let message =
                    "`shell.confinement` must be auto, bubblewrap, landlock, seatbelt or none.";
                return Err(Code::InvalidArgument.because(message));
            }
        };
        policy.network = self.network;
        policy.allow_hosts = self.allow_hosts.items().collect();
        policy.hides_toolchains = self.toolchains == Some(false);
        policy.allow_denied_in_git = self.allow_denied_in_git;
        policy.read = self.read.items().map(|path| locate(base, path)).collect();
        policy.write = self.write.items().map(|path| locate(base, path)).collect();
        policy.env = self.env.items().collect();
        set(&mut policy.limits.commands, self.max_commands);
        set(&mut policy.limits.processes, self.max_processes);
        set(&mut policy.limits.memory_bytes, self.max_memory_bytes);
        set(&mut policy.limits.resident_bytes, self.max_resident_bytes);
        set(&mut policy.limits.file_bytes, self.max_file_bytes);
        Ok(policy)
    }
}

impl CheckerRow {
    pub(super) fn checker(self) -> Result<Checker> {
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
    pub(super) fn items(self) -> impl Iterator<Item = T> {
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
