//! A client's TCP stream, whose writing side spares the kernel work.
//!
//! A small reply's head and body leave as one piece, because a gathered write costs more than joining them. On one core
//! it leaves through the [`Courier`].

use parking_lot::Mutex;
use std::{
    cell::RefCell,
    io::{ErrorKind, IoSlice, Result},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker, ready},
    time::Duration,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    runtime::{Handle, RuntimeFlavor},
    sync::mpsc,
    task::coop::unconstrained,
};
use tokio_io_timeout::TimeoutWriter;

const SMALL_BYTES: usize = 16 << 10;
const SPARE_BUFFERS: usize = 256;

thread_local! {
    /// Passed from reply to reply, so that an idle connection holds none.
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

struct Outgoing {
    stream: Pin<Box<TimeoutWriter<OwnedWriteHalf>>>,
    /// At most one small write, which goes before any other.
    unsent: Vec<u8>,
    with_courier: bool,
    /// The connection's task, which sends whatever the courier could not.
    owner: Waker,
}

impl Outgoing {
    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<Result<()>> {
        while !self.unsent.is_empty() {
            match ready!(self.stream.as_mut().poll_write(context, &self.unsent))? {
                0 => return Poll::Ready(Err(ErrorKind::WriteZero.into())),
                sent if sent < self.unsent.len() => drop(self.unsent.drain(..sent)),
                _ => {
                    let buffer = std::mem::take(&mut self.unsent);
                    SPARE.with_borrow_mut(|spare| spare.extend((spare.len() < SPARE_BUFFERS).then_some(buffer)));
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    fn deliver(&mut self) {
        self.with_courier = false;
        if !matches!(self.poll_send(&mut Context::from_waker(Waker::noop())), Poll::Ready(Ok(()))) {
            self.owner.wake_by_ref();
        }
    }
}

/// A task that sends replies in a burst, once the requests that were ready have had their turn. A proxy or client on the
/// same machine is then woken once and not for each reply, and the processor's caches stay with one kind of work.
/// Its queue holds each connection at most once.
#[derive(Clone)]
pub struct Courier(mpsc::UnboundedSender<Arc<Mutex<Outgoing>>>);

impl Courier {
    /// With several workers there is none, because they would all wait for it.
    pub fn start() -> Option<Self> {
        (Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread).then(|| {
            let (courier, mut queue) = mpsc::unbounded_channel::<Arc<Mutex<Outgoing>>>();
            // Nothing joins the queue while this runs, so it needs no budget to make it yield.
            tokio::spawn(unconstrained(async move {
                let mut burst = Vec::new();
                while queue.recv_many(&mut burst, usize::MAX).await > 0 {
                    // The newest first, while its buffer and its socket are still in the processor's cache.
                    burst.drain(..).rev().for_each(|outgoing| outgoing.lock().deliver());
                }
            }));
            Self(courier)
        })
    }
}

pub struct Socket {
    incoming: OwnedReadHalf,
    outgoing: Arc<Mutex<Outgoing>>,
    courier: Option<Courier>,
}

impl Socket {
    /// Writing fails once the client has taken nothing for `patience`.
    pub fn new(stream: TcpStream, patience: Duration, courier: Option<Courier>) -> Self {
        let (incoming, stream) = stream.into_split();
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(patience));
        let outgoing = Outgoing {
            stream: Box::pin(stream),
            unsent: Vec::new(),
            with_courier: false,
            owner: Waker::noop().clone(),
        };
        Self { incoming, outgoing: Arc::new(Mutex::new(outgoing)), courier }
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.incoming).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<Result<usize>> {
        let mut outgoing = self.outgoing.lock();
        ready!(outgoing.poll_send(context))?;
        let length = pieces.iter().map(|piece| piece.len()).sum();
        if length > SMALL_BYTES {
            return outgoing.stream.as_mut().poll_write_vectored(context, pieces);
        }
        outgoing.unsent = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        outgoing.unsent.clear();
        outgoing.unsent.reserve_exact(length);
        pieces.iter().for_each(|piece| outgoing.unsent.extend_from_slice(piece));
        if let Some(courier) = self.courier.as_ref().filter(|_| !outgoing.with_courier) {
            outgoing.owner.clone_from(context.waker());
            outgoing.with_courier = courier.0.send(self.outgoing.clone()).is_ok();
        }
        Poll::Ready(Ok(length))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper calls it whenever the connection's task wakes, and so sends what the courier has left.
    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let mut outgoing = self.outgoing.lock();
        if outgoing.with_courier { Poll::Ready(Ok(())) } else { outgoing.poll_send(context) }
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let mut outgoing = self.outgoing.lock();
        ready!(outgoing.poll_send(context))?;
        outgoing.stream.as_mut().poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use std::future::poll_fn;
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpSocket,
        task::yield_now,
        time::timeout,
    };

    const LONG: Duration = Duration::from_secs(60);

    /// With small buffers, so that they fill soon.
    async fn pair(courier: Option<Courier>) -> (Socket, TcpStream) {
        let (server, client) = (TcpSocket::new_v4().unwrap(), TcpSocket::new_v4().unwrap());
        server.set_send_buffer_size(64 << 10).unwrap();
        client.set_recv_buffer_size(64 << 10).unwrap();
        server.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener = server.listen(1).unwrap();
        let client = client.connect(listener.local_addr().unwrap()).await.unwrap();
        (Socket::new(listener.accept().await.unwrap().0, LONG, courier), client)
    }

    /// Acts as hyper does: writes a small reply for each request, and flushes whenever its task is woken.
    async fn answer(mut socket: Socket, mut requests: mpsc::UnboundedReceiver<()>) -> Result<()> {
        poll_fn(|context| {
            if requests.poll_recv(context) == Poll::Ready(Some(())) {
                assert!(Pin::new(&mut socket).poll_write(context, &[7; SMALL_BYTES])?.is_ready());
                assert!(requests.poll_recv(context).is_pending());
            }
            ready!(Pin::new(&mut socket).poll_flush(context))?;
            Poll::Pending
        })
        .await
    }

    #[tokio::test]
    async fn writes_of_any_size_arrive_whole_and_in_order() {
        for courier in [None, Some(Courier::start().unwrap())] {
            let (mut socket, mut client) = pair(courier).await;
            let mut rng = StdRng::seed_from_u64(1);
            let sent: Vec<u8> = (0..2_000_000).map(|_| rng.random()).collect();
            let write = async {
                let mut rest = &sent[..];
                while !rest.is_empty() {
                    let reply = &rest[..rest.len().min(rng.random_range(1..2 * SMALL_BYTES))];
                    let (head, body) = reply.split_at(rng.random_range(0..=reply.len()));
                    rest = &rest[socket.write_vectored(&[IoSlice::new(head), IoSlice::new(body)]).await.unwrap()..];
                    if rng.random() {
                        socket.flush().await.unwrap();
                        yield_now().await;
                    }
                }
                socket.shutdown().await.unwrap();
            };
            let mut received = Vec::new();
            tokio::join!(write, client.read_to_end(&mut received)).1.unwrap();
            assert!(received == sent);
        }
    }

    #[tokio::test]
    async fn the_connection_sends_what_the_courier_could_not() {
        let (socket, mut client) = pair(Courier::start()).await;
        let (outgoing, (ask, requests), mut length) = (socket.outgoing.clone(), mpsc::unbounded_channel(), 0);
        tokio::spawn(answer(socket, requests));
        while outgoing.lock().unsent.is_empty() {
            ask.send(()).unwrap();
            length += SMALL_BYTES;
            // Both other tasks have run by the time this returns.
            yield_now().await;
        }
        timeout(LONG, client.read_exact(&mut vec![0; length])).await.unwrap().unwrap();
    }
}
