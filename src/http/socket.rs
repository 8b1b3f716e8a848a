//! A TCP stream that sends a small reply's head and body as one piece.
//! The kernel spends more on a gathered write than it costs to join a few kilobytes first.

use std::{
    cell::RefCell,
    io::{IoSlice, Result},
    pin::Pin,
    task::{Context, Poll},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

const JOIN_BYTES: usize = 16 << 10;

pub struct Socket(pub TcpStream);

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<Result<usize>> {
        thread_local!(static JOINED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        match pieces {
            [only] => self.poll_write(context, only),
            _ if pieces.iter().map(|piece| piece.len()).sum::<usize>() <= JOIN_BYTES => {
                JOINED.with_borrow_mut(|joined| {
                    joined.clear();
                    pieces.iter().for_each(|piece| joined.extend_from_slice(piece));
                    self.poll_write(context, joined)
                })
            }
            _ => Pin::new(&mut self.0).poll_write_vectored(context, pieces),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}
