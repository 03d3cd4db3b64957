//! The `shell` family. The host runs and records; this component chooses the page and shows it.

mod changed;
mod page;
mod report;
mod waiting;

use holdall_sdk::host::processes::{self, Options};
use holdall_sdk::{Code, Found, Result, find, tool};

use self::exports::holdall::tools::shell::{
    Guest, Report, ShellCancelRequest, ShellPollRequest, ShellRequest,
};
use self::report::Wanted;

wit_bindgen::generate!({
    path: "../../wit",
    world: "shell-family",
    with: {
        "holdall:host/types@1.0.0": holdall_sdk::host::types,
        "holdall:host/processes@1.0.0": holdall_sdk::host::processes,
        "wasi:filesystem/types@0.2.12": holdall_sdk::wasi::filesystem::types,
    },
});

/// A command that has timed out is gone within this.
const TIME_TO_END_MS: u32 = 2000;

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn shell(request: ShellRequest) -> Result<Report> {
        tool(|| {
            if request.command.trim().is_empty() {
                return Err(Code::InvalidArgument.because("`command` is empty. Give one to run."));
            }
            let Found { opened: folder, name, .. } = find(request.cwd.as_deref().unwrap_or("."))?;
            if folder.size.is_some() {
                return Err(Code::InvalidArgument
                    .because(format!("{name} is a file. Set `cwd` to a folder.")));
            }
            let (has_terminal, timeout) =
                (request.interactive == Some(true), request.timeout_ms.filter(|it| *it > 0));
            let options = Options {
                variables: request.env.unwrap_or_default(),
                input: request.stdin,
                has_terminal,
                timeout_millis: timeout,
            };
            let id = processes::launch(&request.command, &folder.handle, &options)?;
            let state = match request.wait_ms {
                _ if request.background == Some(true) => processes::wait(&id, 0)?,
                None if has_terminal => waiting::for_a_prompt(&id, 0)?,
                asked => waiting::for_the_end(
                    &id,
                    asked.or(timeout.map(|it| it.saturating_add(TIME_TO_END_MS))),
                )?,
            };
            Wanted::new(id, [None, None], request.page_bytes).report(&state)
        })
    }

    fn shell_poll(request: ShellPollRequest) -> Result<Report> {
        tool(|| {
            let offsets = [request.stdout_offset, request.stderr_offset];
            let wanted = Wanted::new(request.process_id, offsets, request.page_bytes);
            let mut state = processes::wait(&wanted.id, 0)?;
            wanted.check(&state)?;
            if let Some(text) = &request.input {
                processes::type_in(&wanted.id, text)?;
            }
            state = match (request.wait_ms, &request.input) {
                (None, Some(text)) => {
                    waiting::for_a_prompt(&wanted.id, state.stdout.bytes + text.len() as u64)?
                }
                // Someone who is catching up with the output does not want to be held back.
                (None, None) if wanted.has_a_full_page(&state) => state,
                (asked, _) => waiting::for_the_end(&wanted.id, asked)?,
            };
            wanted.report(&state)
        })
    }

    fn shell_cancel(request: ShellCancelRequest) -> Result<Report> {
        tool(|| {
            let state = processes::cancel(&request.process_id)?;
            Wanted::new(request.process_id, [None, None], None).report(&state)
        })
    }
}
