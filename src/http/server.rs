//! Accepting connections, with a bound on everything that a client can hold.

use super::{
    Observed,
    socket::{Courier, Socket},
};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::{future::poll_fn, pin::pin, sync::Arc, task::Poll, time::Duration};
use tokio::{
    net::TcpListener,
    sync::{OwnedSemaphorePermit, Semaphore, watch},
};

/// How long requests in flight get to finish at shutdown. A vote needs at most half of it.
pub const DRAIN: Duration = Duration::from_secs(10);
/// How long a client may stay idle, take over its headers, or leave a reply unread.
const CLIENT_PATIENCE: Duration = Duration::from_secs(20);
const HEADER_BYTES: usize = 32 << 10;
const CONNECTIONS: u64 = 16_384;
/// File descriptors kept back for the store and other outgoing connections.
const RESERVED_FILES: u64 = 200;

/// Serves until `stop` completes, then lets requests in flight finish.
pub async fn serve(listener: TcpListener, application: Observed, stop: impl Future<Output = ()>) {
    let files = rlimit::increase_nofile_limit(CONNECTIONS + RESERVED_FILES).unwrap_or(1_024);
    let connections = files.saturating_sub(RESERVED_FILES).clamp(16, CONNECTIONS);
    let room = Arc::new(Semaphore::new(connections.try_into().unwrap_or(Semaphore::MAX_PERMITS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(CLIENT_PATIENCE).max_buf_size(HEADER_BYTES);
    // Watching for a hang-up during each request would cost it a new read buffer, so one that began runs to its end.
    http.half_close(true);
    // Each connection holds a receiver, so the sender also learns when the last one has ended.
    let (stopping, application) = (watch::Sender::new(()), Arc::new(application));
    let courier = Courier::start();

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
            let socket = Socket::new(stream, CLIENT_PATIENCE, courier.clone());
            tokio::spawn(converse(socket, http.clone(), application.clone(), stopping.subscribe(), place));
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    stopping.send_replace(());
    if tokio::time::timeout(DRAIN, stopping.closed()).await.is_err() {
        tracing::warn!("some connections were still open at shutdown");
    }
}

async fn converse(
    socket: Socket,
    http: http1::Builder,
    application: Arc<Observed>,
    stopping: watch::Receiver<()>,
    _place: OwnedSemaphorePermit,
) -> hyper::Result<()> {
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(socket), service_fn(|request| application.answer(request))));
    // Polled once, so that the stop wakes this task. From then on a look at the flag is enough, and takes no lock.
    let mut alarm = stopping.clone();
    let mut alarm = pin!(alarm.changed());
    let _ = futures::poll!(&mut alarm);
    let ended = poll_fn(|context| match connection.as_mut().poll(context) {
        Poll::Pending if stopping.has_changed().unwrap_or(true) => Poll::Ready(None),
        polled => polled.map(Some),
    });
    if let Some(ended) = ended.await {
        return ended;
    }
    connection.as_mut().graceful_shutdown();
    connection.await
}
