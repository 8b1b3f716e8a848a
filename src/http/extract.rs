//! Reading requests, within bounds and with problem details for every refusal.

use crate::{
    domain::ids::ElectionId,
    service::{Error, Result},
};
use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, header, request::Parts},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use std::{convert::Infallible, task::Poll, time::Duration};

const ADMIN_BODY_BYTES: usize = 32 << 20;

/// The election that the path names.
pub struct Id(pub ElectionId);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        // Reading the path spares the copies that axum's own extractor makes.
        let path = parts.uri.path();
        let rest = path.strip_prefix("/admin").unwrap_or(path).strip_prefix("/election/");
        rest.and_then(|rest| rest.split('/').next()?.parse().ok()).map(Self).ok_or(Error::ElectionNotFound)
    }
}

/// A request's headers and body. The rest is freed at once, because it would leave the processor's cache during a wait.
pub struct Message(pub HeaderMap, pub Body);

impl<S: Send + Sync> FromRequest<S> for Message {
    type Rejection = Infallible;

    async fn from_request(request: Request, _: &S) -> Result<Self, Infallible> {
        let (parts, body) = request.into_parts();
        Ok(Self(parts.headers, body))
    }
}

pub async fn json_bytes(headers: &HeaderMap, body: Body, limit: usize, wait: Duration) -> Result<Bytes> {
    let media_type =
        headers.get(header::CONTENT_TYPE).and_then(|value| value.as_bytes().split(|&byte| byte == b';').next());
    if !media_type.is_some_and(|media_type| media_type.trim_ascii().eq_ignore_ascii_case(b"application/json")) {
        return Err(Error::NotJson);
    }
    if body.size_hint().lower() > limit as u64 {
        return Err(Error::TooLarge(limit));
    }
    let mut reading = std::pin::pin!(Limited::new(body, limit).collect());
    // A small body has nearly always arrived with its head, and then needs no timer.
    let read = match futures::poll!(&mut reading) {
        Poll::Ready(read) => read,
        Poll::Pending => Box::pin(tokio::time::timeout(wait, reading)).await.map_err(|_| Error::SlowBody)?,
    };
    match read {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(Error::TooLarge(limit)),
        Err(_) => Err(Error::Invalid("The body broke off.".into())),
    }
}

/// The body of an admin request.
pub struct AdminJson<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for AdminJson<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let bytes = json_bytes(&parts.headers, body, ADMIN_BODY_BYTES, Duration::from_secs(60)).await?;
        serde_json::from_slice(&bytes)
            .map(Self)
            .map_err(|error| Error::Invalid(format!("The body is not valid: {error}")))
    }
}

pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        axum::extract::Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|error| Error::Invalid(error.body_text()))
    }
}
