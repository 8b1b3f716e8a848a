//! Accepting connections, with a bound on everything that a client can hold.

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use std::{sync::Arc, time::Duration};
use tokio::{net::TcpListener, sync::Semaphore};
use tokio_io_timeout::TimeoutWriter;

/// How long requests in flight get to finish at shutdown. A vote needs at most half of it.
pub const DRAIN: Duration = Duration::from_secs(10);
/// How long a client may stay idle, take over its headers, or leave a reply unread.
const CLIENT_PATIENCE: Duration = Duration::from_secs(20);
const HEADER_BYTES: usize = 32 << 10;
const CONNECTIONS: u64 = 16_384;
/// File descriptors kept back for the store and other outgoing connections.
const RESERVED_FILES: u64 = 200;

/// Serves until `stop` completes, then lets requests in flight finish.
pub async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let files = rlimit::increase_nofile_limit(CONNECTIONS + RESERVED_FILES).unwrap_or(1_024);
    let connections = files.saturating_sub(RESERVED_FILES).clamp(16, CONNECTIONS);
    let room = Arc::new(Semaphore::new(connections.try_into().unwrap_or(Semaphore::MAX_PERMITS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(CLIENT_PATIENCE).max_buf_size(HEADER_BYTES);
    let graceful = GracefulShutdown::new();

    let accept = async {
        while let Ok(place) = room.clone().acquire_owned().await {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                }
            };
            // It fails only if the client has already gone.
            let _ = stream.set_nodelay(true);
            let mut stream = TimeoutWriter::new(stream);
            stream.set_timeout(Some(CLIENT_PATIENCE));
            let connection =
                http.serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router.clone()));
            let connection = graceful.watch(connection);
            tokio::spawn(async move { drop((connection.await, place)) });
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    if tokio::time::timeout(DRAIN, graceful.shutdown()).await.is_err() {
        tracing::warn!("some connections were still open at shutdown");
    }
}
