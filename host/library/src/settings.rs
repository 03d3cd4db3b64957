//! What holds for every workspace of a host.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::{Code, Error, Hooks, McpServer, Providers, ResearchService, Result, Storage};

const MAX_TIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_CONCURRENT_CALLS: u32 = 1024;

/// A host's folders and limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Holds history, sessions and the audit log. None means the platform's folder.
    pub state_dir: Option<PathBuf>,
    /// Holds compiled components, converted documents and indexes, and may be deleted at any time. None means the platform's folder.
    pub cache_dir: Option<PathBuf>,
    /// The budget of one result, in estimated tokens. At least 1,000.
    pub max_result_tokens: u32,
    /// A call fails after this long.
    pub call_timeout: Duration,
    /// A search returns what it has after this long.
    pub search_timeout: Duration,
    /// Further calls wait their turn.
    pub max_concurrent_calls: u32,
    /// A program that calls [`serve_as_helper`](crate::serve_as_helper), built with this release of
    /// the library, and out of every tool's reach. It supervises programs, decodes images and
    /// documents, and compiles components. With none, the first two are `unsupported`, and
    /// components are compiled in this process with no time limit.
    pub helper: Option<PathBuf>,
    /// Compiling one component fails after this long.
    pub compile_timeout: Duration,
    /// The service behind the web tools, which are listed only if there is one.
    pub research: Option<ResearchService>,
    pub media: Media,
    /// How much converted text each workspace keeps in the cache folder. Zero keeps none.
    pub document_cache_bytes: u64,
    /// The languages that OCR expects, as tesseract names them, such as `eng+deu`.
    pub ocr_languages: String,
    /// Other servers, whose approved tools are offered beside ours.
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub providers: Providers,
    /// Answer a read with a short note, if its result would be that of the session's last such read.
    pub suppress_repeat_reads: bool,
    /// Whether threads may index between calls. A program that makes one call has no use for that.
    pub index_in_background: bool,
    /// A root gets an index for `grep` and `glob` once a search has had to list this many entries.
    pub grep_index_min_files: u64,
    /// How much memory that index may take for each root. Zero means no index.
    pub grep_index_bytes: u64,
    /// A folder with a sentence-embedding model for `search`. None means [`Host::model_dir`](crate::Host::model_dir), if it exists.
    pub embedding_model: Option<PathBuf>,
    pub hooks: Hooks,
    /// The customer whose host this is. Its state and caches are kept apart from all others'.
    pub tenant: Option<String>,
    /// Servers through which several machines share their state. None means SQLite and files.
    pub storage: Option<Storage>,
}

/// What the model takes besides text. It parses from `none`, or a list such as `image,pdf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Media {
    pub image: bool,
    pub pdf: bool,
    /// Only plugins and other servers give audio.
    pub audio: bool,
}

impl FromStr for Media {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let kinds: Vec<_> = text.split(',').map(str::trim).collect();
        if kinds != ["none"] && !kinds.iter().all(|kind| matches!(*kind, "image" | "pdf" | "audio"))
        {
            return Err(Code::InvalidArgument
                .because("media must be `none`, or a list of `image`, `pdf` and `audio`."));
        }
        Ok(Self {
            image: kinds.contains(&"image"),
            pdf: kinds.contains(&"pdf"),
            audio: kinds.contains(&"audio"),
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            state_dir: None,
            cache_dir: None,
            max_result_tokens: holdall_json::USUAL_RESULT_TOKENS,
            call_timeout: Duration::from_secs(60),
            search_timeout: Duration::from_secs(20),
            max_concurrent_calls: 16,
            helper: None,
            compile_timeout: Duration::from_secs(120),
            research: None,
            media: Media { image: true, pdf: false, audio: false },
            document_cache_bytes: 256 << 20,
            ocr_languages: "eng".into(),
            mcp_servers: BTreeMap::new(),
            providers: Providers::default(),
            suppress_repeat_reads: false,
            index_in_background: true,
            grep_index_min_files: 5000,
            grep_index_bytes: 256 << 20,
            embedding_model: None,
            hooks: Hooks::default(),
            tenant: None,
            storage: None,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let wrong = |message: String| Err(Code::InvalidArgument.because(message));
        holdall_json::check_result_tokens(self.max_result_tokens)?;
        if !(1..=MAX_CONCURRENT_CALLS).contains(&self.max_concurrent_calls) {
            return wrong(format!(
                "max_concurrent_calls must be from 1 to {MAX_CONCURRENT_CALLS}."
            ));
        }
        if self.call_timeout.max(self.search_timeout).max(self.compile_timeout) > MAX_TIME {
            return wrong("a timeout must be a day at most.".into());
        }
        Ok(())
    }

    pub(crate) fn result_bytes(&self) -> u32 {
        holdall_json::result_bytes(self.max_result_tokens)
    }
}
