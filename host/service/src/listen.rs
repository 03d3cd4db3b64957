//! Taking connections, and ending them in good order.

use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use holdall::CancellationToken;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::State;

/// For a request's head. An idle connection is closed after this too, and it is longer than the
/// minute that proxies keep theirs for.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);

/// Further ones wait to be taken.
const MAX_CONNECTIONS: usize = 10_000;

pub(crate) async fn serve(
    listener: std::net::TcpListener,
    routes: Router,
    state: &State,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, mut connections) = (TcpListener::from_std(listener)?, JoinSet::new());
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    loop {
        tokio::select! {
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => drop(connections.spawn(converse(stream, routes.clone(), state.closing.clone()))),
                Err(error) => {
                    // Most likely there are no descriptors left, and some will be freed.
                    tracing::warn!("cannot take a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    drop(listener);
    tracing::info!("stopping");
    state.closing.cancel();
    let patience = Duration::from_millis(state.options.shutdown_timeout_ms);
    tokio::select! {
        _ = timeout(patience, async { while connections.join_next().await.is_some() {} }) => {}
        _ = interrupt.recv() => {}
    }
    state.out_of_time.cancel();
    Ok(())
}

async fn converse(stream: TcpStream, routes: Router, closing: CancellationToken) {
    let _ = stream.set_nodelay(true);
    // An answer that is not being read would otherwise stay in memory for ever.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(Duration::from_secs(30)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)));
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
