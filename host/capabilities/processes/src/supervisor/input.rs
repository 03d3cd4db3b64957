//! A command's three streams, and what is fed to it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::termios::{OptionalActions, OutputModes, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

use super::log::Log;
use super::sandbox::Sandbox;
use crate::process::INPUT;

/// Wide, so that few lines are wrapped.
const SIZE: Winsize = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };

pub(super) struct Input {
    /// None once it is closed.
    sink: Option<File>,
    waiting: VecDeque<u8>,
    /// For a terminal: the file to which any process adds what is to be typed.
    typed: Option<File>,
}

impl Input {
    /// Gives the command's own ends too, and has `log` follow the others.
    pub(super) fn with_pipes(
        text: Vec<u8>,
        sandbox: &dyn Sandbox,
        log: &mut Log<'_>,
    ) -> io::Result<(Self, [OwnedFd; 3])> {
        let mut output = |index| {
            let (reader, writer) = io::pipe()?;
            log.follow(index, reader.into()).map(|()| OwnedFd::from(writer))
        };
        let (stdout, stderr) = (output(0)?, output(1)?);
        // Some programs read a pipe, even an empty one, in place of their usual files.
        if text.is_empty() {
            return Ok((
                Self { sink: None, waiting: VecDeque::new(), typed: None },
                [sandbox.open_null()?, stdout, stderr],
            ));
        }
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        let input =
            Self { sink: Some(OwnedFd::from(writer).into()), waiting: text.into(), typed: None };
        Ok((input, [reader.into(), stdout, stderr]))
    }

    pub(super) fn with_terminal(
        text: Vec<u8>,
        folder: &Path,
        sandbox: &dyn Sandbox,
        log: &mut Log<'_>,
    ) -> io::Result<(Self, [OwnedFd; 3])> {
        let (ours, theirs) = sandbox.open_terminal()?;
        let mut settings = tcgetattr(&theirs)?;
        settings.output_modes.remove(OutputModes::ONLCR);
        tcsetattr(&theirs, OptionalActions::Now, &settings)?;
        tcsetwinsize(&theirs, SIZE)?;
        log.follow(0, ours.try_clone()?)?;
        let input = Self {
            sink: Some(ours.into()),
            waiting: text.into(),
            typed: Some(File::open(folder.join(INPUT))?),
        };
        Ok((input, [theirs.try_clone()?, theirs.try_clone()?, theirs]))
    }

    pub(super) fn take_typed(&mut self) {
        let mut bytes = Vec::new();
        let _ = self.typed.as_mut().map(|file| file.read_to_end(&mut bytes));
        self.waiting.extend(bytes);
    }

    /// What to wait for before the next [`Input::feed`], if there is anything to feed.
    pub(super) fn blocked_sink(&self) -> Option<BorrowedFd<'_>> {
        self.sink.as_ref().filter(|_| !self.waiting.is_empty()).map(File::as_fd)
    }

    pub(super) fn feed(&mut self) {
        if let Some(sink) = self.sink.as_mut().filter(|_| !self.waiting.is_empty()) {
            match sink.write(self.waiting.as_slices().0) {
                Ok(length) => drop(self.waiting.drain(..length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // Nothing is reading any more.
                Err(_) => self.waiting.clear(),
            }
        }
        if self.waiting.is_empty() && self.typed.is_none() {
            self.sink = None;
        }
    }
}
