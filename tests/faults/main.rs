//! Tests that try to lose, double or expose a ballot. `docs/testing.md` describes the method.

#[path = "../support/mod.rs"]
mod support;

mod casting;
mod clients;
mod counting;
mod crowd;
#[cfg(target_os = "linux")]
mod disk;
mod model;
mod organising;
mod overload;
mod proxy;
mod secrecy;
mod seeded;
mod starting;
mod tampering;

use std::time::{Duration, Instant};

/// Waits for something that must happen, however busy the machine is.
async fn until(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !happened().await {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
