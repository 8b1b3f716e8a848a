//! Counts, times, names and logs each request. It sees the route's pattern, never the path, headers or body.

use super::problem::Cause;
use crate::observe::{Metrics, RouteMetrics, logs::REQUEST_SPAN};
use axum::{
    extract::{MatchedPath, Request},
    http::{HeaderName, HeaderValue},
    response::Response,
};
use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Instant,
};
use tracing::{Span, field::Empty};

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

struct Route {
    pattern: String,
    counters: RouteMetrics,
    metrics: Arc<Metrics>,
}

struct Routes {
    api: foldhash::HashMap<String, Arc<Route>>,
    pages: Arc<Route>,
    unknown: Arc<Route>,
}

#[derive(Clone)]
pub struct Observe(Arc<Routes>);

impl Observe {
    pub fn new<'a>(metrics: Arc<Metrics>, patterns: impl Iterator<Item = &'a String>) -> Self {
        let route = |pattern: &str| {
            Arc::new(Route { pattern: pattern.to_owned(), counters: metrics.route(pattern), metrics: metrics.clone() })
        };
        let api = patterns.map(|pattern| (pattern.clone(), route(pattern))).collect();
        Self(Arc::new(Routes { api, pages: route("pages"), unknown: route("unknown") }))
    }
}

impl<S> tower::Layer<S> for Observe {
    type Service = Observed<S>;

    fn layer(&self, inner: S) -> Observed<S> {
        Observed { routes: self.0.clone(), inner }
    }
}

#[derive(Clone)]
pub struct Observed<S> {
    routes: Arc<Routes>,
    inner: S,
}

impl<S: tower::Service<Request, Response = Response>> tower::Service<Request> for Observed<S> {
    type Response = Response;
    type Error = S::Error;
    type Future = Watched<S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let route = match request.extensions().get::<MatchedPath>() {
            Some(matched) => self.routes.api.get(matched.as_str()).unwrap_or(&self.routes.pages),
            None => &self.routes.unknown,
        };
        let span = tracing::info_span!(
            target: REQUEST_SPAN, "request", otel.name = route.pattern, otel.kind = "server", http.route = route.pattern,
            http.request.method = request.method().as_str(), http.response.status_code = Empty, otel.status_code = Empty,
            request_id = Empty
        );
        Watched { route: route.clone(), span, started: Instant::now(), reply: self.inner.call(request) }
    }
}

pin_project_lite::pin_project! {
    pub struct Watched<F> {
        route: Arc<Route>,
        span: Span,
        started: Instant,
        #[pin]
        reply: F,
    }
}

impl<E, F: Future<Output = Result<Response, E>>> Future for Watched<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let mut reply = ready!(this.reply.poll(context))?;
        let (route, status, took) = (&this.route.pattern, reply.status().as_u16(), this.started.elapsed());
        this.route.counters.record(status, took);

        let mut id = [0; 16];
        let request_id = data_encoding::HEXLOWER.encode_mut_str(&rand::random::<[u8; 8]>(), &mut id);
        if let Ok(value) = HeaderValue::from_str(request_id) {
            reply.headers_mut().insert(REQUEST_ID, value);
        }
        this.span.record("http.response.status_code", i64::from(status)).record("request_id", request_id);
        match (status >= 500).then(|| reply.extensions_mut().remove()).flatten() {
            Some(Cause(cause)) => {
                this.span.record("otel.status_code", "error");
                if this.route.metrics.server_error() {
                    tracing::error!(request_id, route, status, cause, "request failed");
                }
            }
            None => tracing::debug!(request_id, route, status, took_ms = took.as_secs_f64() * 1e3, "request"),
        }
        Poll::Ready(Ok(reply))
    }
}
