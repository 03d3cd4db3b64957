//! A scratch folder, and ways to run Holdall in it.

mod bundled;
mod client;
mod http;
mod in_memory;
mod plugins;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall::tree::{Kind, Tree as _};
use holdall::{Access, Host, Plugin, Policy, Session, Settings};
use serde_json::Value;
use tempfile::TempDir;

use self::bundled::Bundled;
pub(crate) use self::bundled::{BUNDLE_UNDER_TEST, plain_bundle, wasmtime};
pub(crate) use self::client::Client;
pub(crate) use self::http::{Reply, StandIn, exchange, respond};
use self::in_memory::InMemory;
pub(crate) use self::plugins::{PROBE, REPLACE_ALL, repacked};

pub(crate) const SECRET: &str = "the sentinel's secret";

/// A root, with a sentinel file beside it and in a sibling whose name starts with the root's.
#[derive(Clone)]
pub(crate) struct Scratch {
    _folder: Arc<TempDir>,
    pub(crate) base: PathBuf,
    pub(crate) root: PathBuf,
    options: Vec<String>,
    /// If it is set, it has the root's files, and tools are called through the library.
    memory: Option<Arc<InMemory>>,
    /// If it is set, it runs in place of the `holdall` command.
    bundle: Option<Arc<Bundled>>,
}

/// Every path under a root, with its mode and its content or target.
pub(crate) type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let root = base.join("root");
        fs::create_dir(&root).unwrap();
        let scratch = Self {
            _folder: folder.into(),
            base,
            root,
            options: Vec::new(),
            memory: None,
            bundle: None,
        };
        scratch.file("../sentinel", SECRET).file("../root-sibling/sentinel", SECRET)
    }

    /// One whose root is on no disk. It runs tools, and no other command.
    pub(crate) fn in_memory() -> Self {
        let scratch = Self::new();
        fs::remove_dir(&scratch.root).unwrap();
        Self { memory: Some(Arc::default()), ..scratch }
    }

    /// The same folder, under a bundle and the stock wasmtime.
    pub(crate) fn under(&self, bundle: impl Into<PathBuf>) -> Self {
        Self { bundle: Some(Bundled::new(bundle.into()).into()), ..self.clone() }
    }

    pub(crate) fn file(self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Self {
        self.put(path, content);
        self
    }

    pub(crate) fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        if let Some(memory) = &self.memory {
            return memory.tree.put(path, content).unwrap();
        }
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn remove(&self, path: &str) {
        match &self.memory {
            Some(memory) => memory.tree.remove(path.as_ref()).unwrap(),
            None => fs::remove_file(self.root.join(path)).unwrap(),
        }
    }

    pub(crate) fn link(self, path: &str, target: impl AsRef<Path>) -> Self {
        let target = target.as_ref();
        match &self.memory {
            Some(memory) => {
                memory.set(path, Kind::Link, 0o777, target.as_os_str().as_encoded_bytes())
            }
            None => symlink(target, self.root.join(path)).unwrap(),
        }
        self
    }

    pub(crate) fn fifo(self, path: &str) -> Self {
        match &self.memory {
            Some(memory) => memory.set(path, Kind::Fifo, 0o644, &[]),
            None => drop(succeeded(self.program("mkfifo").arg(path).output().unwrap())),
        }
        self
    }

    pub(crate) fn chmod(self, path: &str, mode: u32) -> Self {
        match &self.memory {
            Some(memory) => memory.set(path, Kind::File, mode, &self.bytes(path)),
            None => {
                fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode)).unwrap()
            }
        }
        self
    }

    /// The same folder, with more options on every command.
    pub(crate) fn with(&self, options: &[&str]) -> Self {
        let mut scratch = self.clone();
        scratch.options.extend(options.iter().map(|&option| option.into()));
        scratch
    }

    pub(crate) fn configured(&self, toml: &str) -> Self {
        fs::write(self.base.join("holdall.toml"), toml).unwrap();
        self.with(&["--config", self.base.join("holdall.toml").to_str().unwrap()])
    }

    pub(crate) fn bytes(&self, path: &str) -> Vec<u8> {
        match &self.memory {
            Some(memory) => memory.tree.get(path).unwrap(),
            None => fs::read(self.root.join(path)).unwrap(),
        }
    }

    pub(crate) fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub(crate) fn mode(&self, path: &str) -> u32 {
        match &self.memory {
            Some(memory) => memory.tree.metadata(path.as_ref()).unwrap().mode,
            None => fs::metadata(self.root.join(path)).unwrap().permissions().mode() & 0o7777,
        }
    }

    pub(crate) fn tree(&self) -> Tree {
        if let Some(memory) = &self.memory {
            return memory.everything();
        }
        let (mut tree, mut folders) = (Tree::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, metadata) = (entry.path(), entry.metadata().unwrap());
                let content = match fs::read_link(&path) {
                    Ok(target) => target.into_os_string().into_encoded_bytes(),
                    Err(_) if metadata.is_file() => fs::read(&path).unwrap(),
                    Err(_) => Vec::new(),
                };
                let relative = path.strip_prefix(&self.root).unwrap().to_owned();
                tree.insert(relative, (metadata.permissions().mode(), content));
                folders.extend(metadata.is_dir().then_some(path));
            }
        }
        tree
    }

    pub(crate) fn state_dir(&self) -> PathBuf {
        self.base.join("state")
    }

    /// The files in this workspace's cache of converted documents.
    pub(crate) fn conversions(&self) -> Vec<PathBuf> {
        files_under(&self.cached("documents"))
    }

    /// This workspace's folder in one part of the cache.
    pub(crate) fn cached(&self, part: &str) -> PathBuf {
        let key = blake3::hash(self.root.as_os_str().as_encoded_bytes()).to_hex();
        cache_dir().join(part).join(&key[..32])
    }

    /// Another program, run in the root with Holdall's folders in its environment.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).stdin(Stdio::null());
        command.env("HOLDALL_STATE_DIR", self.state_dir()).env("HOLDALL_CACHE_DIR", cache_dir());
        command.env_remove("AWR_BASE_URL").env_remove("AWR_API_KEY").env("NO_PROXY", "127.0.0.1");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let host = || self.program(env!("CARGO_BIN_EXE_holdall"));
        let mut command = self.bundle.as_ref().map_or_else(host, |it| it.command(self));
        command
            .env_remove("HOLDALL_TOKEN")
            .env_remove("ARTIFACT_SCOPE")
            .env_remove("HOLDALL_BROKER");
        let home = self.base.join("home");
        // Toolchains are found through the real one.
        if home.exists() {
            command.env("HOME", home).env_remove("GIT_CONFIG_GLOBAL");
        }
        let stand_ins = self.base.join("bin");
        if stand_ins.join("sandbox-exec").exists() {
            command
                .env("PATH", format!("{}:{}", stand_ins.display(), std::env::var("PATH").unwrap()));
        }
        command.args(&self.options).args(arguments);
        command
    }

    /// The output of a command that succeeds.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        match &self.memory {
            Some(_) => self.ok(arguments[0], in_memory::arguments_of(arguments)),
            None => succeeded(self.command(arguments).output().unwrap()),
        }
    }

    /// All that a command which fails with `code` prints.
    #[track_caller]
    pub(crate) fn refused(&self, code: &str, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let complaint = text_of(&output.stderr);
        let first = complaint.lines().find(|it| !it.contains(" WARN ")).unwrap_or_default();
        assert!(!output.status.success() && first.starts_with(&format!("{code}: ")), "{output:?}");
        format!("{}\n{complaint}", text_of(&output.stdout))
    }

    pub(crate) fn call(&self, tool: &str, arguments: &Value) -> Result<String, String> {
        if let Some(memory) = &self.memory {
            let result = memory.session(self).call(tool, arguments.clone());
            return result.map(|it| it.text()).map_err(|error| error.to_string());
        } else if let Some(bundle) = &self.bundle {
            return bundle.call(self, tool, arguments);
        }
        let output = piped(self.command(&["call", tool, "-"]), arguments.to_string().as_bytes());
        match output.status.code() {
            Some(1) => Err(text_of(&output.stderr)),
            _ => Ok(succeeded(output)),
        }
    }

    #[track_caller]
    pub(crate) fn ok(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, &arguments).unwrap()
    }

    /// Checks that a call fails with `code` and changes nothing, and gives the whole text.
    #[track_caller]
    pub(crate) fn fails(&self, code: &str, tool: &str, arguments: Value) -> String {
        let before = self.tree();
        let text = self.call(tool, &arguments).expect_err(&format!("{tool} {arguments}"));
        assert!(text.starts_with(&format!("{code}: ")), "{tool} {arguments}: {text}");
        assert!(!text.contains(SECRET), "{text}");
        assert!(self.tree() == before, "{tool} {arguments} failed, and changed something");
        text
    }

    /// Makes the last call that a result spells out.
    #[track_caller]
    pub(crate) fn follow(&self, result: &str) -> String {
        let (tool, arguments) = continuation(result).expect(result);
        self.ok(tool, arguments)
    }

    /// The lines of every page of a result, without the notes.
    pub(crate) fn all_pages(&self, tool: &str, arguments: Value) -> Vec<String> {
        let (mut page, mut lines) = (self.ok(tool, arguments), Vec::new());
        loop {
            lines.extend(
                page.lines().filter(|line| !line.starts_with(['…', '['])).map(String::from),
            );
            if !page.lines().last().unwrap().starts_with('…') {
                return lines;
            }
            page = self.follow(&page);
        }
    }

    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.state_dir, settings.cache_dir) = (Some(self.state_dir()), Some(cache_dir()));
        settings
    }

    pub(crate) fn policy(&self) -> Policy {
        Policy::default().grant(&self.root, Access::ReadWrite)
    }

    /// A session through the library.
    pub(crate) fn session(
        &self,
        settings: Settings,
        policy: Policy,
        plugins: Vec<Plugin>,
    ) -> Session {
        Host::with_plugins(settings, plugins).unwrap().open(policy).unwrap().new_session()
    }
}

pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Shared by all tests, so that each component is compiled once.
fn cache_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub(crate) fn continuation(result: &str) -> Option<(&str, Value)> {
    let (before, json) = result.split_at(result.rfind(" {\"")?);
    let arguments = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
    Some((before.rsplit(' ').next()?, arguments))
}

pub(crate) fn piped(mut command: Command, input: &[u8]) -> Output {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // The program may rightly stop before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

#[track_caller]
pub(crate) fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, text_of(&output.stderr));
    text_of(&output.stdout)
}

pub(crate) fn text_of(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.strip_suffix('\n').unwrap_or(&text).into()
}

/// `line 1`, `line 2` and so on.
pub(crate) fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Compares with a file of this checkout, which `UPDATE_SNAPSHOTS=1` writes first.
#[track_caller]
pub(crate) fn assert_snapshot(path: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == text, "{} is not:\n{text}", path.display());
}

/// Waits for something that is sure to happen. The limit only turns a hang into a failure.
#[track_caller]
pub(crate) fn eventually(mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
