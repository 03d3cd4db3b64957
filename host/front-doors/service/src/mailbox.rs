//! Changes that wait for a verdict.
//!
//! Each is a file in the workspace's state folder, so the approver may ask any replica. Answering renames it, which only
//! one answer can do.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use holdall::{Code, Error, Proposal, Result, Verdict, Workspace, tenant_folder_name};
use holdall_tree::{children, replace_file, secret};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The number is the version of its layout.
const FOLDER: &str = "approvals-1";
const PATIENCE: Duration = Duration::from_secs(15 * 60);
pub(crate) const TICK: Duration = Duration::from_millis(20);
/// The extensions of a proposal, of one that is being answered, and of the answer.
const ASKED: &str = "asked";
const TAKEN: &str = "taken";
const ANSWERED: &str = "answered";

#[derive(Clone)]
pub(crate) struct Mailbox(PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answer {
    approve: bool,
    #[serde(default)]
    reason: String,
}

impl Mailbox {
    pub(crate) fn new(workspace: &Workspace, approver: &str) -> Result<Self> {
        let name = tenant_folder_name(approver)
            .map_err(|it| it.code.because(it.message.replace("a tenant", "an approver")))?;
        Ok(Self(workspace.state_dir().join(FOLDER).join(name)))
    }

    /// Whatever goes wrong refuses the change.
    pub(crate) fn ask(&self, proposal: &Proposal<'_>) -> Verdict {
        let Ok(id) = secret() else {
            return Verdict::Refuse("It could not be put to the approver.".into());
        };
        let file = |state| self.0.join(&*id).with_extension(state);
        let answer =
            post(&file(ASKED), &id, proposal).and_then(|()| wait_for(&file(ANSWERED), proposal));
        [ASKED, TAKEN, ANSWERED].into_iter().for_each(|state| _ = fs::remove_file(file(state)));
        match answer {
            Ok(Answer { approve: true, .. }) => Verdict::Approve,
            Ok(Answer { reason, .. }) => Verdict::Refuse(reason),
            Err(error) => Verdict::Refuse(format!("The approver gave no verdict: {error}.")),
        }
    }

    pub(crate) fn pending(&self) -> Vec<Value> {
        let is_abandoned = |it: &PathBuf| {
            it.metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|it| it.elapsed().is_ok_and(|it| it > PATIENCE))
        };
        let (abandoned, present): (Vec<_>, Vec<_>) = children(&self.0).partition(is_abandoned);
        abandoned.iter().for_each(|it| _ = fs::remove_file(it));
        let asked = present.iter().filter(|it| it.extension().is_some_and(|it| it == ASKED));
        asked.filter_map(|it| serde_json::from_slice(&fs::read(it).ok()?).ok()).collect()
    }

    pub(crate) fn answer(&self, id: &str, answer: &Answer) -> Result<()> {
        let file = |state| self.0.join(id).with_extension(state);
        if !id.bytes().all(|it| it.is_ascii_alphanumeric())
            || fs::rename(file(ASKED), file(TAKEN)).is_err()
        {
            return Err(Code::NotFound.because("no change with that id waits for a verdict. It may have had one, or have been given up."));
        }
        replace_file(&file(ANSWERED), |it| Ok(serde_json::to_writer(it, answer)?))
            .map_err(|error| Error::io("cannot pass the verdict on", &error))
    }
}

fn post(file: &Path, id: &str, proposal: &Proposal<'_>) -> io::Result<()> {
    let paths: Vec<_> = proposal.files.iter().map(|it| &it.path).collect();
    let text = json!({"id": id, "session": proposal.session.name(), "tool": proposal.tool, "paths": paths, "diff": proposal.diff()});
    replace_file(file, |it| Ok(serde_json::to_writer(it, &text)?))
}

fn wait_for(file: &Path, proposal: &Proposal<'_>) -> io::Result<Answer> {
    let started = Instant::now();
    while !proposal.cancellation.is_cancelled() && started.elapsed() < PATIENCE {
        match fs::read(file) {
            Ok(bytes) => return Ok(serde_json::from_slice(&bytes)?),
            Err(_) => thread::sleep(TICK),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}
