use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

/// Server errors logged one by one between two reports. The report still counts them all.
const LOGGED_ERRORS: u64 = 20;

#[derive(Clone, Copy)]
pub enum VoteOutcome {
    Accepted,
    Repeated,
    AlreadyVoted,
    Refused,
    NotStored,
    Unknown,
}

const VOTE_OUTCOMES: [&str; 6] = ["accepted", "repeated", "already_voted", "refused", "not_stored", "outcome_unknown"];

type Labels<const N: usize> = [(&'static str, String); N];

/// Label sets are resolved once, so that a request only adds to counters.
pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    latency: Family<Labels<1>, Histogram>,
    votes: [Counter; VOTE_OUTCOMES.len()],
    request_units: Counter<f64, AtomicU64>,
    throttled: Counter,
    group_size: Histogram,
    pub cache_hits: Counter,
    pub cache_misses: Counter,
    pub queue_depth: Gauge,
    unreported_errors: AtomicU64,
    reported_unknown: AtomicU64,
    reported_throttled: AtomicU64,
}

pub struct RouteMetrics {
    /// By the first digit of the status, from 2.
    requests: [Counter; 4],
    latency: Histogram,
}

impl RouteMetrics {
    pub fn record(&self, status: u16, took: Duration) {
        self.requests[usize::from((status / 100).clamp(2, 5) - 2)].inc();
        self.latency.observe(took.as_secs_f64());
    }
}

impl Default for Metrics {
    fn default() -> Self {
        let votes = Family::<Labels<1>, Counter>::default();
        let mut metrics = Self {
            registry: Registry::with_prefix("votum"),
            requests: Family::default(),
            latency: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 2.0, 16))),
            votes: VOTE_OUTCOMES.map(|outcome| votes.get_or_create_owned(&[("outcome", outcome.to_owned())])),
            request_units: Counter::default(),
            throttled: Counter::default(),
            group_size: Histogram::new(exponential_buckets(1.0, 2.0, 12)),
            cache_hits: Counter::default(),
            cache_misses: Counter::default(),
            queue_depth: Gauge::default(),
            unreported_errors: AtomicU64::default(),
            reported_unknown: AtomicU64::default(),
            reported_throttled: AtomicU64::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("http_requests", "Replies by route and class of status", metrics.requests.clone());
        registry.register("http_request_duration_seconds", "Time to a reply's head", metrics.latency.clone());
        registry.register("votes", "Well-formed vote requests by outcome", votes);
        registry.register(
            "cosmos_request_units",
            "Request units that Cosmos DB charged",
            metrics.request_units.clone(),
        );
        registry.register("cosmos_throttled", "Attempts that Cosmos DB answered with 429", metrics.throttled.clone());
        registry.register("cache_hits", "Replies served from the output cache", metrics.cache_hits.clone());
        registry.register("cache_misses", "Replies that waited to be rendered", metrics.cache_misses.clone());
        registry.register("queue_depth", "Voters' requests in or waiting for the store", metrics.queue_depth.clone());
        registry.register("commit_group_size", "Writes in one sync of the embedded store", metrics.group_size.clone());
        metrics
    }
}

impl Metrics {
    pub fn route(&self, route: &str) -> RouteMetrics {
        let route = ("route", route.to_owned());
        let counter = |class: &str| self.requests.get_or_create_owned(&[route.clone(), ("status", class.to_owned())]);
        RouteMetrics {
            requests: ["2xx", "3xx", "4xx", "5xx"].map(counter),
            latency: self.latency.get_or_create_owned(&[route]),
        }
    }

    pub fn vote(&self, outcome: VoteOutcome) {
        self.votes[outcome as usize].inc();
    }

    pub fn commit_group(&self, size: usize) {
        self.group_size.observe(size as f64);
    }

    pub fn cosmos_call(&self, request_units: f64, throttled: usize) {
        self.request_units.inc_by(request_units);
        self.throttled.inc_by(throttled as u64);
    }

    /// Counts a 5xx reply, and says whether to log it.
    pub fn server_error(&self) -> bool {
        self.unreported_errors.fetch_add(1, Relaxed) < LOGGED_ERRORS
    }

    /// Logs what went wrong since the last call, if anything did. The alerts in `infra/` read this line.
    pub fn report_trouble(&self) {
        let since = |counter: &Counter, reported: &AtomicU64| {
            let total = counter.get();
            total.saturating_sub(reported.swap(total, Relaxed))
        };
        let server_errors = self.unreported_errors.swap(0, Relaxed);
        let unknown_outcomes = since(&self.votes[VoteOutcome::Unknown as usize], &self.reported_unknown);
        let throttled = since(&self.throttled, &self.reported_throttled);
        if server_errors + unknown_outcomes + throttled > 0 {
            tracing::warn!(server_errors, unknown_outcomes, throttled, "trouble");
        }
    }

    /// In the OpenMetrics text format.
    pub fn render(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text)
    }
}
