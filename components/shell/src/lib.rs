//! The `shell` family. The host runs and records; this component chooses the page and shows it.

mod page;
mod report;

use holdall_sdk::host::processes;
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

const DEFAULT_WAIT_MS: u32 = 5000;
const MAX_WAIT_MS: u32 = 50_000;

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
            let id = processes::start(&request.command, &folder.handle)?;
            let state = processes::wait(&id, wait(request.wait_ms))?;
            Wanted::new(id, [None, None], request.page_bytes).report(&state)
        })
    }

    fn shell_poll(request: ShellPollRequest) -> Result<Report> {
        tool(|| {
            let offsets = [request.stdout_offset, request.stderr_offset];
            let wanted = Wanted::new(request.process_id, offsets, request.page_bytes);
            let mut state = processes::wait(&wanted.id, 0)?;
            wanted.check(&state)?;
            // Someone who is catching up with the output does not want to be held back.
            if request.wait_ms.is_some() || !wanted.has_a_full_page(&state) {
                state = processes::wait(&wanted.id, wait(request.wait_ms))?;
            }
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

fn wait(asked: Option<u32>) -> u32 {
    asked.unwrap_or(DEFAULT_WAIT_MS).min(MAX_WAIT_MS)
}
