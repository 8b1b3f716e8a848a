//! Serving ready bytes: content negotiation and conditional requests.

use crate::service::output::Rendered;
use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::Response,
};

pub const JSON: HeaderValue = HeaderValue::from_static("application/json");
/// For what changes with an election's state: browsers ask each time, and usually get 304.
pub const REVALIDATE: HeaderValue = HeaderValue::from_static("public, no-cache");

fn items(headers: &HeaderMap, name: header::HeaderName) -> impl Iterator<Item = &[u8]> {
    headers
        .get_all(name)
        .into_iter()
        .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
        .map(<[u8]>::trim_ascii)
}

fn accepts(headers: &HeaderMap, encoding: &[u8]) -> bool {
    items(headers, header::ACCEPT_ENCODING).any(|item| {
        let mut parts = item.split(|&byte| byte == b';').map(<[u8]>::trim_ascii);
        // A weight refuses only if it is zero, however that is written.
        parts.next().is_some_and(|name| name.eq_ignore_ascii_case(encoding))
            && parts.next().is_none_or(|weight| weight.iter().any(|digit| (b'1'..=b'9').contains(digit)))
    })
}

pub fn serve(request: &HeaderMap, page: &Rendered, content_type: HeaderValue, cache_control: HeaderValue) -> Response {
    let mut headers = HeaderMap::with_capacity(8);
    headers.insert(header::ETAG, page.etag.clone());
    headers.insert(header::VARY, const { HeaderValue::from_static("accept-encoding") });
    headers.insert(header::CACHE_CONTROL, cache_control);

    let opaque = |tag: &'_ [u8]| tag.strip_prefix(b"W/").unwrap_or(tag).to_vec();
    let unchanged =
        items(request, header::IF_NONE_MATCH).any(|tag| tag == b"*" || opaque(tag) == opaque(page.etag.as_bytes()));
    let mut reply = if unchanged {
        let mut reply = Response::default();
        *reply.status_mut() = StatusCode::NOT_MODIFIED;
        reply
    } else {
        let (body, encoding) = match (&page.brotli, &page.gzip) {
            (Some(body), _) if accepts(request, b"br") => (body, Some(const { HeaderValue::from_static("br") })),
            (_, Some(body)) if accepts(request, b"gzip") => (body, Some(const { HeaderValue::from_static("gzip") })),
            _ => (&page.plain, None),
        };
        headers.insert(header::CONTENT_TYPE, content_type);
        headers.extend(encoding.map(|encoding| (header::CONTENT_ENCODING, encoding)));
        Response::new(Body::from(body.clone()))
    };
    *reply.headers_mut() = headers;
    reply
}
