//! What all three tools return.

use holdall_sdk::host::processes::{self, Channel, State, Status};
use holdall_sdk::{Call, Code, Result, budget};

use crate::Report;
use crate::page::{LOOKAHEAD, Page};

const DEFAULT_PAGE_BYTES: u32 = 16 * 1024;
const MAX_PAGE_BYTES: u32 = 32 * 1024;
/// Kept free for all of a report but its two pages.
const FRAME_BYTES: usize = 1000;

/// A page of each stream of one command. Pairs hold stdout's part, then stderr's.
pub(crate) struct Wanted {
    pub(crate) id: String,
    offsets: [u64; 2],
    page_bytes: Option<u32>,
}

impl Wanted {
    pub(crate) fn new(id: String, offsets: [Option<u64>; 2], page_bytes: Option<u32>) -> Self {
        let page_bytes =
            page_bytes.filter(|&bytes| bytes > 0).map(|bytes| bytes.min(MAX_PAGE_BYTES));
        Self { id, offsets: offsets.map(Option::unwrap_or_default), page_bytes }
    }

    pub(crate) fn check(&self, state: &State) -> Result<()> {
        let sizes = sizes(state);
        let Some(stream) = (0..2).find(|&it| self.offsets[it] > sizes[it]) else { return Ok(()) };
        Err(Code::InvalidArgument.because(format!(
            "{}_offset is past the end, which is at {}. Go on with {}",
            ["stdout", "stderr"][stream],
            sizes[stream],
            self.poll([0, 1].map(|it| self.offsets[it].min(sizes[it])))
        )))
    }

    pub(crate) fn has_a_full_page(&self, state: &State) -> bool {
        (0..2).any(|it| sizes(state)[it] - self.offsets[it] >= self.size() as u64)
    }

    pub(crate) fn report(self, state: &State) -> Result<Report> {
        let (sizes, is_running) = (sizes(state), state.status == Status::Running);
        let raw = [self.read(0, sizes[0])?, self.read(1, sizes[1])?];
        let page = |it: usize, room| {
            let is_final = !is_running && self.offsets[it] + raw[it].len() as u64 == sizes[it];
            Page::of(&raw[it], is_final, self.size(), room)
        };
        // Each stream is sure of half the room, and gets what the other leaves.
        let room = budget().saturating_sub(FRAME_BYTES);
        let out = page(0, room - page(1, room / 2).cost);
        let err = page(1, room.saturating_sub(out.cost));

        let next = [self.offsets[0] + out.used as u64, self.offsets[1] + err.used as u64];
        let dropped = state.stdout.dropped + state.stderr.dropped;
        let hint = (is_running || next != sizes).then(|| {
            let news = if is_running { "It is still running" } else { "There is more output" };
            format!(
                "{news}. Never run the command again for this. Continue with {}",
                self.poll(next)
            )
        });
        Ok(Report {
            status: state.status,
            exit_code: state.exit_code,
            dropped_bytes: (dropped > 0).then_some(dropped),
            output_warning: warning([&out, &err], dropped),
            hint,
            stdout: out.text,
            stdout_offset: self.offsets[0],
            next_stdout_offset: next[0],
            stdout_bytes: sizes[0],
            stderr: err.text,
            stderr_offset: self.offsets[1],
            next_stderr_offset: next[1],
            stderr_bytes: sizes[1],
            process_id: self.id,
        })
    }

    fn size(&self) -> usize {
        self.page_bytes.unwrap_or(DEFAULT_PAGE_BYTES) as usize
    }

    /// No further than `size`, though the log may have grown since that was true.
    fn read(&self, stream: usize, size: u64) -> Result<Vec<u8>> {
        let (channel, offset) = ([Channel::Stdout, Channel::Stderr][stream], self.offsets[stream]);
        match size.saturating_sub(offset).min((self.size() + LOOKAHEAD) as u64) {
            0 => Ok(Vec::new()),
            length => processes::output(&self.id, channel, offset, length as u32),
        }
    }

    fn poll(&self, offsets: [u64; 2]) -> Call {
        Call::to("shell_poll")
            .text("process_id", &*self.id)
            .number("stdout_offset", offsets[0])
            .number("stderr_offset", offsets[1])
            .number("page_bytes", self.page_bytes.map(u64::from))
    }
}

fn sizes(state: &State) -> [u64; 2] {
    [state.stdout.bytes, state.stderr.bytes]
}

fn warning(pages: [&Page; 2], dropped: u64) -> Option<String> {
    let warnings = [
        (pages.iter().any(|it| it.has_escapes), "Control characters are shown as \\uXXXX."),
        (pages.iter().any(|it| it.has_invalid), "Bytes that are not UTF-8 are shown as U+FFFD."),
        (dropped > 0, "The log is full, and later output was dropped. Send long output to a file."),
    ];
    let due: Vec<_> =
        warnings.iter().filter(|(is_due, _)| *is_due).map(|&(_, text)| text).collect();
    (!due.is_empty()).then(|| due.join(" "))
}
