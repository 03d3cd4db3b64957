//! What stands in for the command line when a scratch root is in memory.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use holdall::tree::{Kind, MemoryTree, Tree as _};
use holdall::{Access, Host, Policy, Session, Workspace};
use serde_json::Value;

use super::{Scratch, Tree};

#[derive(Default)]
pub(super) struct InMemory {
    pub(super) tree: MemoryTree,
    /// One for each set of options, since a workspace's history ends with it.
    workspaces: Mutex<HashMap<Vec<String>, Workspace>>,
}

impl InMemory {
    /// Puts something at a path, in place of what is there.
    pub(super) fn set(&self, path: &str, kind: Kind, mode: u32, content: &[u8]) {
        self.tree.put(path, "").unwrap();
        self.tree.remove(path.as_ref()).unwrap();
        self.tree.create(path.as_ref(), kind, mode, content).unwrap();
    }

    pub(super) fn everything(&self) -> Tree {
        let (mut all, mut folders) = (Tree::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for (name, kind) in self.tree.list(&folder).unwrap() {
                let (path, mut content) = (folder.join(name), Vec::new());
                self.tree.read(&path, &mut content).unwrap();
                all.insert(path.clone(), (self.tree.metadata(&path).unwrap().mode, content));
                folders.extend((kind == Kind::Folder).then_some(path));
            }
        }
        all
    }

    /// The session that the command line would use, given the scratch's options.
    pub(super) fn session(&self, scratch: &Scratch) -> Session {
        let (name, options) = match &scratch.options[..] {
            [flag, name] if flag == "--session" => (&**name, &[][..]),
            options => ("cli", options),
        };
        let mut workspaces = self.workspaces.lock().unwrap();
        let workspace =
            workspaces.entry(options.into()).or_insert_with(|| self.open(scratch, options));
        workspace.session(name).unwrap()
    }

    fn open(&self, scratch: &Scratch, options: &[String]) -> Workspace {
        let mut settings = scratch.settings();
        let mut policy =
            Policy::default().grant_tree(&scratch.root, self.tree.clone(), Access::ReadWrite);
        let configured = fs::read_to_string(scratch.base.join("holdall.toml")).unwrap_or_default();
        for option in options.chunks(2) {
            let (name, value) = match &*option[0] {
                "--config" => configured.split_once(" = ").unwrap(),
                flag => (flag, &*option[1]),
            };
            let number: u64 = value.parse().unwrap();
            match name {
                "--max-result-tokens" => settings.max_result_tokens = number as u32,
                "search_timeout_ms" => settings.search_timeout = Duration::from_millis(number),
                "max_file_bytes" => policy.max_file_bytes = number,
                "history_max_bytes" => policy.retention.max_bytes = number,
                _ => panic!("{name} has no counterpart here"),
            }
        }
        Host::new(settings).unwrap().open(policy).unwrap()
    }
}

/// The arguments of a tool's subcommand, as JSON.
pub(super) fn arguments_of(words: &[&str]) -> Value {
    let tool = Host::built_in_tools().unwrap().into_iter().find(|it| it.name == words[0]).unwrap();
    let matches = holdall_flags::command(&tool, &[]).try_get_matches_from(words).unwrap();
    let no_stdin = || Ok::<_, Infallible>(String::new());
    holdall_flags::arguments(&tool, &matches, no_stdin).unwrap().into()
}
