//! Taking connections, and ending them in good order.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use holdall::CancellationToken;
use holdall_tree::secret;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{JoinHandle, JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use crate::sessions::Client;
use crate::state::State;

/// For a request's head. An idle connection is closed after this too, and it is longer than the
/// minute that proxies keep theirs for.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);

/// How long a client may go on sending a request that has been answered already.
const LINGER: Duration = Duration::from_secs(10);

/// Further ones wait to be taken.
const MAX_CONNECTIONS: usize = 10_000;

pub(crate) async fn serve(
    listener: std::net::TcpListener,
    routes: Router,
    state: &Arc<State>,
    on_ready: impl FnOnce(),
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, mut connections) = (TcpListener::from_std(listener)?, JoinSet::new());
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (mut hangup, mut reloading) = (signal(SignalKind::hangup())?, None);
    on_ready();
    loop {
        tokio::select! {
            _ = hangup.recv() => reloading = Some(reload_after(reloading.take(), Arc::clone(state))),
            () = state.closing.cancelled() => break,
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
    let patience = Duration::from_millis(state.setup().options().shutdown_timeout_ms);
    tokio::select! {
        _ = timeout(patience, async { while connections.join_next().await.is_some() {} }) => {}
        _ = interrupt.recv() => {}
    }
    state.out_of_time.cancel();
    Ok(())
}

/// One at a time, so that the last to read the file is the last to take effect.
fn reload_after(earlier: Option<JoinHandle<()>>, state: Arc<State>) -> JoinHandle<()> {
    tokio::spawn(async move {
        if let Some(earlier) = earlier {
            let _ = earlier.await;
        }
        let _ = spawn_blocking(move || state.reload()).await;
    })
}

async fn converse(mut stream: TcpStream, routes: Router, closing: CancellationToken) {
    let _ = stream.set_nodelay(true);
    // An answer that is not being read would otherwise stay in memory for ever.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(Duration::from_secs(30)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE);
    let Ok(name) = secret() else { return };
    let (client, routes) = (Client::Connected(name[..16].into()), TowerToHyperService::new(routes));
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(client.clone());
        routes.call(request)
    });
    {
        let mut connection = pin!(http.serve_connection(TokioIo::new(&mut stream), service));
        if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
    closing.run_until_cancelled(timeout(LINGER, discard_the_rest(stream))).await;
}

/// Many clients send a whole request before they read. Closing on one that is still sending would
/// give it a broken pipe in place of the refusal.
async fn discard_the_rest(mut stream: TcpStream) -> io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
