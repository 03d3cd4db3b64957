//! `history://`: conversations, live and saved.
//!
//! A live one is JSON Lines, and its view is made when it is read. Saving writes the view beside a
//! copy of the source, so a search of the saved ones is a search of plain files.

mod view;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_tree::{Mount, create_private_folder};
use serde_json::Value;

use crate::schemes::{check_name, names_in, store};
use crate::{Address, Context, Resource, Schemes};

const MAX_LIVE_BYTES: u64 = 256 << 20;

/// One session's conversation, and those of its sub-agents.
pub struct History<'a> {
    schemes: &'a Schemes,
    session: &'a str,
}

pub(crate) fn resolve(
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let (history, saved) = (schemes.history(context.session), schemes.folder("saved"));
    match &address.parts()[..] {
        [] => {
            let live = history.conversations().into_iter().map(|it| {
                it.map_or("history://root (this one)".into(), |name| {
                    format!("history://root/{name} (a sub-agent's)")
                })
            });
            let saved = names_in(&saved).into_iter().map(|name| format!("history://saved/{name}"));
            Ok(Resource::listing(
                "Conversations:",
                live.chain(saved),
                "No conversation has been recorded.",
            ))
        }
        ["root", agent @ ..] if agent.len() < 2 && history.exists(agent.first().copied()) => {
            let source = fs::read(history.live(agent.first().copied()))
                .map_err(|error| Error::io(address, &error))?;
            Ok(Resource::of(view::of(&source, context.interrupt)?).with_grep())
        }
        ["saved", names @ ..] => {
            create_private_folder(&saved).map_err(|error| Error::io(address, &error))?;
            Ok(Resource::within(Mount::new("history://saved", saved).own(), names))
        }
        _ => Err(address.not_found("history://")),
    }
}

impl Schemes {
    pub fn history<'a>(&'a self, session: &'a str) -> History<'a> {
        History { schemes: self, session }
    }
}

impl History<'_> {
    /// Adds messages in the Anthropic or the OpenAI shape, all or none.
    pub fn append(&self, agent: Option<&str>, messages: &[Value]) -> Result<()> {
        agent.map(|name| check_name(name, "an agent")).transpose()?;
        if let Some(index) =
            messages.iter().position(|it| !it["role"].is_string() && !it["type"].is_string())
        {
            return Err(Code::InvalidArgument.because(format!("message {} has no `role` or `type`, so nothing was added. Give chat messages, one a line.", index + 1)));
        }
        // The newline in front ends a line that a crash cut short.
        let lines: String = messages.iter().map(|it| format!("\n{it}")).collect();
        let path = self.live(agent);
        let (mut file, failed) =
            (self.locked(&path)?, |error| Error::io("cannot add to the history", &error));
        if file.metadata().map_err(failed)?.len() + lines.len() as u64 > MAX_LIVE_BYTES {
            return Err(Code::TooLarge.because(format!(
                "a live conversation may have {} MiB. Archive it first.",
                MAX_LIVE_BYTES >> 20
            )));
        }
        self.schemes.touch(self.session);
        file.write_all(lines.as_bytes()).map_err(failed)
    }

    /// Saves the conversations as they are now, and gives their addresses. With `archive`, the
    /// session's own becomes a segment that never changes again, and starts afresh.
    pub fn save(&self, archive: bool, interrupt: Interrupt<'_>) -> Result<Vec<String>> {
        let name = folder_name(self.session);
        let [views, sources] =
            ["saved", "saved-sources"].map(|it| self.schemes.folder(it).join(&name));
        let (mut addresses, failed) =
            (Vec::new(), |error| Error::io("cannot save the history", &error));
        for agent in self.conversations() {
            let path = self.live(agent.as_deref());
            let (file, is_archived) = (self.locked(&path)?, archive && agent.is_none());
            let source = io::read_to_string(&file).map_err(failed)?;
            let segment = match agent {
                Some(name) => format!("agent-{name}"),
                None if archive => format!("archive-{:04}", self.archives() + 1),
                None => "current".into(),
            };
            store(&sources.join(format!("{segment}.jsonl")), source.trim_start().as_bytes())?;
            store(
                &views.join(format!("{segment}.md")),
                view::of(source.as_bytes(), interrupt)?.as_bytes(),
            )?;
            if is_archived {
                let _ = fs::remove_file(views.join("current.md"))
                    .and(fs::remove_file(sources.join("current.jsonl")));
                file.set_len(0).map_err(failed)?;
            }
            addresses.push(format!("history://saved/{name}/{segment}.md"));
        }
        if addresses.is_empty() {
            return Err(Code::NotFound
                .because("this session has no conversation to save. Append its messages first."));
        }
        Ok(addresses)
    }

    /// How often the live conversation has started afresh.
    pub fn archives(&self) -> usize {
        let segments = names_in(&self.schemes.folder("saved").join(folder_name(self.session)));
        segments.iter().filter(|it| it.starts_with("archive-")).count()
    }

    pub(crate) fn exists(&self, agent: Option<&str>) -> bool {
        fs::metadata(self.live(agent)).is_ok_and(|it| it.len() > 0)
    }

    /// None stands for the session's own.
    fn conversations(&self) -> Vec<Option<String>> {
        let names = names_in(&self.schemes.session_folder(self.session, "history"));
        let agents =
            names.iter().filter_map(|it| it.strip_prefix("agent-")?.strip_suffix(".jsonl"));
        [None]
            .into_iter()
            .chain(agents.map(Some))
            .filter(|it| self.exists(*it))
            .map(|it| it.map(Into::into))
            .collect()
    }

    fn live(&self, agent: Option<&str>) -> PathBuf {
        let name = agent.map_or("root.jsonl".into(), |name| format!("agent-{name}.jsonl"));
        self.schemes.session_folder(self.session, "history").join(name)
    }

    fn locked(&self, path: &Path) -> Result<File> {
        let open = || {
            create_private_folder(&self.schemes.session_folder(self.session, "history"))?;
            let file = File::options().read(true).append(true).create(true).open(path)?;
            file.lock().map(|()| file)
        };
        open().map_err(|error| Error::io("cannot open the history", &error))
    }
}

/// The session's name, if that can be one part of an address.
fn folder_name(session: &str) -> String {
    if check_name(session, "").is_ok() {
        return session.into();
    }
    let plain: String = session
        .chars()
        .map(|it| if it.is_ascii_alphanumeric() { it } else { '-' })
        .take(60)
        .collect();
    format!("{plain}+{}", &blake3::hash(session.as_bytes()).to_hex()[..12])
}
