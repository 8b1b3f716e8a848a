//! What operators can see: metrics, logs and traces. None of it names a voter, a party or a credential.

pub mod logs;
mod metrics;

pub use metrics::{Metrics, RouteMetrics, VoteOutcome};
