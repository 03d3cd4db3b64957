//! Answers that a thread writes piece by piece.

use std::io::{self, ErrorKind, Write};
use std::thread;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use holdall::{CancellationToken, Error};
use tokio::sync::mpsc::{self, Sender};

use crate::refusal::Refusal;

/// So many pieces may wait for a slow client. Then the writer does.
const BACKLOG: usize = 4;

/// Each write is one piece of the answer.
#[derive(Clone)]
pub(crate) struct Sink(Sender<holdall::Result<Bytes>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .blocking_send(Ok(Bytes::copy_from_slice(bytes)))
            .map_err(|_| ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A failure before the first piece is an ordinary refusal, and a later one breaks the connection off. `cancel` is
/// cancelled when the client goes.
///
/// `write` has a thread of its own, since it may wait for as long as a command runs.
pub(crate) async fn streamed(
    content_type: &'static str,
    cancel: CancellationToken,
    write: impl FnOnce(Sink) -> holdall::Result<()> + Send + 'static,
) -> Result<Response, Refusal> {
    let ((sender, mut pieces), until_dropped) = (mpsc::channel(BACKLOG), cancel.drop_guard());
    let work = move || {
        write(Sink(sender.clone())).or_else(|error| sender.blocking_send(Err(error)).map_err(drop))
    };
    thread::Builder::new()
        .name("holdall-stream".into())
        .spawn(work)
        .map_err(|error| Error::io("cannot start a thread", &error))?;
    let first = pieces.recv().await.transpose()?;
    let rest = stream::poll_fn(move |context| {
        let _held = &until_dropped;
        pieces.poll_recv(context)
    });
    Ok(([(CONTENT_TYPE, content_type)], Body::from_stream(stream::iter(first.map(Ok)).chain(rest)))
        .into_response())
}

/// For a tar stream, whose writer writes little at a time.
pub(crate) fn buffered(
    sink: Sink,
    write: impl FnOnce(&mut dyn Write) -> holdall::Result<()>,
) -> holdall::Result<()> {
    let mut buffer = io::BufWriter::with_capacity(256 << 10, sink);
    let written = write(&mut buffer);
    // Dropping it would send what a failure has left.
    drop(buffer.into_parts());
    written
}
