//! What all three tools return.

use holdall_sdk::host::processes::{self, Channel, State, Status};
use holdall_sdk::{Call, Code, Result, budget};

use crate::Report;
use crate::changed::summarise;
use crate::page::{LOOKAHEAD, Page};

const DEFAULT_PAGE_BYTES: u32 = 16 * 1024;
const MAX_PAGE_BYTES: u32 = 32 * 1024;
/// Kept free for all of a report but its pages and its lists.
const FRAME_BYTES: usize = 1000;
/// A tail gets one part in so many of what a page does.
const TAIL_SHARE: usize = 4;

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
        let details = processes::details_of(&self.id)?;
        let raw =
            [self.read(0, self.offsets[0], sizes[0])?, self.read(1, self.offsets[1], sizes[1])?];
        let page = |it: usize, room| {
            let is_final = !is_running
                && details.jobs.is_empty()
                && self.offsets[it] + raw[it].len() as u64 == sizes[it];
            Page::of(&raw[it], is_final, self.size(), room)
        };
        let mut room = budget().saturating_sub(FRAME_BYTES);
        let [notices, jobs, left_out, changed] =
            [&details.notices, &details.jobs, &details.left_out, &summarise(&details.changed)]
                .map(|it| fitted(it, &mut room));
        // Each stream is sure of half the room, and gets what the other leaves.
        let pages = |room: usize| {
            let out = page(0, room.saturating_sub(page(1, room / 2).cost));
            let err = page(1, room.saturating_sub(out.cost));
            [out, err]
        };
        let [mut out, mut err] = pages(room);
        let mut tails = [None, None];
        if !is_running
            && [out.used, err.used]
                .iter()
                .enumerate()
                .any(|(it, used)| self.offsets[it] + (*used as u64) < sizes[it])
        {
            [out, err] = pages(room - room / TAIL_SHARE);
            let tail_room =
                (room.saturating_sub(out.cost + err.cost) / 2).min(self.size() / TAIL_SHARE);
            tails = [
                self.tail(0, out.used, sizes[0], tail_room)?,
                self.tail(1, err.used, sizes[1], tail_room)?,
            ];
        }
        let [stdout_tail, stderr_tail] = tails;

        let next = [self.offsets[0] + out.used as u64, self.offsets[1] + err.used as u64];
        let dropped = state.stdout.dropped + state.stderr.dropped;
        let hint = (is_running || next != sizes).then(|| {
            let news = match (is_running, details.has_terminal) {
                (true, true) => "It is still running, and `input` types into it",
                (true, false) => "It is still running",
                (false, _) => "There is more output",
            };
            format!(
                "{news}. Never run the command again for this. Continue with {}",
                self.poll(next)
            )
        });
        let hint = hint.or_else(|| {
            jobs.as_ref().map(|_| {
                format!(
                    "Its jobs run on until shell_cancel. For their output, use {}",
                    self.poll(next)
                )
            })
        });
        let earlier = details
            .changes
            .get(1..)
            .filter(|it| !it.is_empty())
            .map(|it| format!("What it changed earlier is in the changes {it:?}."));
        let notices = Some(notices.into_iter().flatten().chain(earlier).collect::<Vec<_>>())
            .filter(|it| !it.is_empty());
        Ok(Report {
            status: state.status,
            exit_code: state.exit_code,
            dropped_bytes: (dropped > 0).then_some(dropped),
            output_warning: warning([&out, &err], dropped),
            hint,
            stdout_tail,
            stderr_tail,
            change: details.changes.first().copied(),
            changed,
            left_out,
            jobs,
            notices,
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

    /// The last lines of a stream that are not on its page, which has `used` bytes.
    fn tail(&self, stream: usize, used: usize, size: u64, room: usize) -> Result<Option<String>> {
        let after_page = self.offsets[stream] + used as u64;
        let start = after_page.max(size.saturating_sub(room as u64));
        let raw = self.read(stream, start, size)?;
        let (mut rest, mut is_cut) = (&raw[..], start > after_page);
        loop {
            // It starts at a line, unless that would leave little of it.
            let line =
                rest.iter().position(|it| *it == b'\n').filter(|at| is_cut && *at < rest.len() / 2);
            rest = &rest[line.map_or(0, |at| at + 1)..];
            rest = &rest[rest.iter().take(3).take_while(|it| **it & 0xC0 == 0x80).count()..];
            let page = Page::of(rest, true, usize::MAX, usize::MAX);
            if page.cost <= room {
                return Ok(Some(page.text).filter(|it| !it.is_empty()));
            }
            // An escape costs several bytes.
            rest = &rest[(rest.len() * (page.cost - room)).div_ceil(page.cost)..];
            is_cut = true;
        }
    }

    /// No further than `size`, though the log may have grown since that was true.
    fn read(&self, stream: usize, offset: u64, size: u64) -> Result<Vec<u8>> {
        let channel = [Channel::Stdout, Channel::Stderr][stream];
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

/// The first lines that fit in a quarter of the room, which they then take up.
fn fitted(lines: &[String], room: &mut usize) -> Option<Vec<String>> {
    let (mut left, mut kept) = (*room / 4, Vec::new());
    for line in lines {
        let page = Page::of(line.as_bytes(), true, usize::MAX, left);
        if page.used == line.len() || kept.is_empty() {
            let cut = if page.used < line.len() { "…" } else { "" };
            (left, *room) =
                (left.saturating_sub(page.cost + 6), room.saturating_sub(page.cost + 6));
            kept.push(page.text + cut);
        }
    }
    Some(kept).filter(|it| !it.is_empty())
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
