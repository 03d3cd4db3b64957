//! Lines of JSON on standard input and output.

use std::convert::Infallible;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::thread;

use holdall::CancellationToken;
use holdall_json::MAX_MESSAGE_BYTES;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, GetExtensions, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::frame::{self, Frame};
use crate::roots::RootChanges;

pub(crate) struct Stdio {
    frames: UnboundedReceiver<Frame>,
    root_changes: RootChanges,
}

impl Stdio {
    pub(crate) fn open(ended: CancellationToken) -> io::Result<Self> {
        // Unbounded, for a client that writes all its requests before it reads a reply.
        let (sender, frames) = mpsc::unbounded_channel();
        thread::Builder::new().name("holdall-stdin".into()).spawn(move || {
            if let Err(error) = read(&sender) {
                tracing::warn!("cannot read the input: {error}");
            }
            ended.cancel();
        })?;
        Ok(Self { frames, root_changes: RootChanges::default() })
    }
}

fn read(frames: &UnboundedSender<Frame>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, io::stdin().lock());
    while !frames.is_closed() {
        let mut line = Vec::new();
        let parsed = match input.by_ref().take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)?
            as u64
        {
            0 => break,
            MAX_MESSAGE_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                let cause = format!("a message may have {} MiB at most", MAX_MESSAGE_BYTES >> 20);
                vec![Frame::refusal(ErrorData::invalid_request(cause, None), None)]
            }
            _ => frame::parse(&line),
        };
        parsed.into_iter().for_each(|frame| drop(frames.send(frame)));
    }
    Ok(())
}

/// Blocks the server while the client is not reading, which is all the back pressure it needs.
fn write(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut output = io::stdout().lock();
    output.write_all(&line)?;
    output.flush()
}

impl Stdio {
    fn stamp(&mut self, mut message: ClientJsonRpcMessage) -> ClientJsonRpcMessage {
        match &mut message {
            ClientJsonRpcMessage::Request(it) => {
                it.request.extensions_mut().insert(self.root_changes);
            }
            ClientJsonRpcMessage::Notification(it) => {
                let is_change =
                    matches!(it.notification, ClientNotification::RootsListChangedNotification(_));
                self.root_changes.0 += u64::from(is_change);
            }
            _ => {}
        }
        message
    }

    /// A client that no longer reads has gone, and its input counts as ended.
    fn reply(&mut self, message: &ServerJsonRpcMessage) {
        if let Err(error) = write(message) {
            tracing::debug!("cannot write the output: {error}");
            self.frames.close();
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        self.reply(&message);
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.frames.recv().await? {
                Frame::Message(message) => return Some(self.stamp(*message)),
                Frame::Refusal(reply) => self.reply(&reply),
            }
        }
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        self.frames.close();
        Ok(())
    }
}
