//! The output cache: replies as ready bytes, compressed once.

use super::{Error, Result};
use crate::{domain::text::Hex32, observe::Metrics};
use axum::{body::Body, http::HeaderValue};
use bytes::{Buf, Bytes};
use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use futures::stream;
use std::{
    io::{Read, Write},
    sync::Arc,
};

const CAPACITY_BYTES: u64 = 96 << 20;
/// Above this size the strongest compression would keep the first request waiting.
const SMALL_BYTES: usize = 48 << 10;
/// Unpacked at a time, for a client that takes no gzip.
const PIECE_BYTES: u16 = 32 << 10;

/// With a revision, which is a digest of the state shown, this is the whole key. Nothing in it comes from a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Page {
    /// By how many turning points have passed.
    Elections(usize),
    Election(crate::domain::election::Phase),
    Parties,
    Result,
    Districts,
    Csv,
    RecordHead,
    RecordReceipts(u32),
}

pub struct Rendered {
    /// Absent if the page is kept only as gzip.
    plain: Option<Bytes>,
    pub gzip: Option<Bytes>,
    pub brotli: Option<Bytes>,
    /// Weak, since it stands for all three encodings.
    pub etag: HeaderValue,
}

fn etag(content: &[u8]) -> Result<HeaderValue> {
    format!("W/\"{}\"", &blake3::hash(content).to_hex()[..20]).try_into().map_err(Error::internal)
}

impl Rendered {
    pub fn uncompressed(plain: Vec<u8>) -> Result<Self> {
        Ok(Self { etag: etag(&plain)?, plain: Some(plain.into()), gzip: None, brotli: None })
    }

    /// For a download, which may have tens of megabytes. It is never held whole but as gzip.
    pub fn packed(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
        write(&mut gzip)?;
        let gzip = gzip.finish()?;
        Ok(Self { etag: etag(&gzip)?, plain: None, gzip: Some(gzip.into()), brotli: None })
    }

    pub fn compressed(plain: Vec<u8>) -> Result<Self> {
        let (gzip_level, brotli_level) = if plain.len() < SMALL_BYTES { (9, 11) } else { (4, 3) };
        let mut gzip = GzEncoder::new(Vec::new(), Compression::new(gzip_level));
        gzip.write_all(&plain)?;
        let mut brotli = brotli::CompressorWriter::new(Vec::new(), 1 << 16, brotli_level, 20);
        brotli.write_all(&plain)?;
        let smaller = |packed: Vec<u8>| (packed.len() < plain.len()).then(|| packed.into());
        let (gzip, brotli) = (smaller(gzip.finish()?), smaller(brotli.into_inner()));
        Ok(Self { gzip, brotli, ..Self::uncompressed(plain)? })
    }

    pub async fn json(value: impl serde::Serialize + Send + 'static) -> Result<Self> {
        tokio::task::spawn_blocking(move || Self::compressed(serde_json::to_vec(&value)?)).await?
    }

    pub fn plain(&self) -> Body {
        if let Some(plain) = &self.plain {
            return plain.clone().into();
        }
        let mut unpacked = GzDecoder::new(self.gzip.clone().unwrap_or_default().reader());
        Body::from_stream(stream::iter(std::iter::from_fn(move || {
            let mut piece = Vec::with_capacity(PIECE_BYTES.into());
            let read = unpacked.by_ref().take(PIECE_BYTES.into()).read_to_end(&mut piece);
            read.map(|length| (length > 0).then_some(piece)).transpose()
        })))
    }
}

pub struct OutputCache {
    pages: moka::future::Cache<(Page, Hex32), Arc<Rendered>, foldhash::fast::RandomState>,
    metrics: Arc<Metrics>,
}

impl OutputCache {
    pub fn new(metrics: Arc<Metrics>) -> Self {
        let weigh = |_: &_, page: &Arc<Rendered>| {
            let bytes =
                256 + [&page.plain, &page.gzip, &page.brotli].into_iter().flatten().map(Bytes::len).sum::<usize>();
            // A page heavier than the whole cache would never be kept, and be rendered for every request.
            u32::try_from((bytes as u64).min(CAPACITY_BYTES / 3)).unwrap_or(u32::MAX)
        };
        let pages = moka::future::Cache::builder().max_capacity(CAPACITY_BYTES).weigher(weigh);
        Self { pages: pages.build_with_hasher(Default::default()), metrics }
    }

    /// Simultaneous misses share one rendering, and a failed one is not kept.
    pub async fn get<F>(&self, page: Page, revision: Hex32, render: impl FnOnce() -> F) -> Result<Arc<Rendered>>
    where
        F: Future<Output = Result<Rendered>>,
    {
        if let Some(rendered) = self.pages.get(&(page, revision)).await {
            self.metrics.cache_hits.inc();
            return Ok(rendered);
        }
        self.metrics.cache_misses.inc();
        let rendering = Box::pin(self.pages.try_get_with((page, revision), async { render().await.map(Arc::new) }));
        rendering.await.map_err(Arc::unwrap_or_clone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_packed_page_unpacks_whole_whatever_its_length() {
        let piece = usize::from(PIECE_BYTES);
        for length in [0, 1, piece - 1, piece, piece + 1, 5 * piece] {
            let content: Vec<_> = (0..=250).cycle().take(length).collect();
            let page = Rendered::packed(|out| Ok(out.write_all(&content)?)).unwrap();
            assert!(axum::body::to_bytes(page.plain(), usize::MAX).await.unwrap() == content, "{length} bytes");
        }
    }
}
