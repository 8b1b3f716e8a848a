//! Serving ready bytes: content negotiation and conditional requests.

use crate::service::output::Rendered;
use axum::{
    body::Body,
    extract::Request,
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

/// Takes the request, to reuse its header map for the reply.
pub fn serve(request: Request, page: &Rendered, content_type: HeaderValue, cache_control: HeaderValue) -> Response {
    fn opaque(tag: &[u8]) -> &[u8] {
        tag.strip_prefix(b"W/").unwrap_or(tag)
    }
    let mut headers = request.into_parts().0.headers;
    let unchanged =
        items(&headers, header::IF_NONE_MATCH).any(|tag| tag == b"*" || opaque(tag) == opaque(page.etag.as_bytes()));
    let compressed = match (&page.brotli, &page.gzip) {
        (Some(body), _) if accepts(&headers, b"br") => Some((body, const { HeaderValue::from_static("br") })),
        (_, Some(body)) if accepts(&headers, b"gzip") => Some((body, const { HeaderValue::from_static("gzip") })),
        _ => None,
    };

    headers.clear();
    headers.insert(header::ETAG, page.etag.clone());
    headers.insert(header::VARY, const { HeaderValue::from_static("accept-encoding") });
    headers.insert(header::CACHE_CONTROL, cache_control);
    let (status, body) = if unchanged {
        (StatusCode::NOT_MODIFIED, Body::empty())
    } else {
        headers.insert(header::CONTENT_TYPE, content_type);
        match compressed {
            Some((body, encoding)) => {
                headers.insert(header::CONTENT_ENCODING, encoding);
                (StatusCode::OK, Body::from(body.clone()))
            }
            None => (StatusCode::OK, page.plain()),
        }
    };
    let mut reply = Response::new(body);
    (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
    reply
}
