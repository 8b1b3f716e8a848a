//! The count, interrupted and repeated.

use crate::{
    casting::Booth,
    model::Counted,
    proxy::{Chaos, status},
    support::{ADMIN_TOKEN, Backend, Election, Server, Site, emulator::Call},
    until,
};
use std::{
    collections::HashMap,
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

const VOTERS: usize = 120;

async fn closed_election(server: &Server) -> Election {
    let election = server.open_election(VOTERS, 3).await;
    for (voter, code) in election.codes.iter().enumerate() {
        let choice = election.choice(usize::from(voter % 4 == 0), Some(voter % 2));
        assert_eq!(server.vote(&election.id, code, &choice).await.verdict(), "204");
    }
    server.run(&["election", "close", &election.id]).await;
    election
}

async fn admin(server: &Server, election: &Election, path: &str) -> crate::support::Reply {
    server.get_as(ADMIN_TOKEN, &format!("/admin/election/{}/{path}", election.id)).await
}

/// Nobody asks for the count again, and this waits on the result alone: asking for the status would restart it.
async fn finishes_by_itself(server: &Server, election: &Election) {
    until("the count is done", async || admin(server, election, "result").await.status == 200).await;
    let result = admin(server, election, "result").await.json();
    assert_eq!([&result["parties"][0]["votes"], &result["parties"][1]["votes"]], [90, 30]);
}

/// Counts again on a new process, and compares the signed records.
async fn repeats_exactly(server: Server, election: &Election) {
    let first = admin(&server, election, "record").await;
    until("the count has ended", async || admin(&server, election, "count").await.json()["state"] == "done").await;
    let server = server.kill().await.serve().await;
    let chaos = server.emulator.as_ref().map(|_| Chaos::unleash(&server, 3, None));
    for _ in 0..2 {
        server.run(&["count", &election.id]).await;
    }
    if chaos.is_some() {
        server.stop_intercepting();
    }
    let again = admin(&server.kill().await.serve().await, election, "record").await;
    assert!(first.status == 200 && first.body == again.body, "the records differ");
}

#[tokio::test]
async fn a_count_killed_while_it_reads_cosmos_resumes_and_repeats_exactly() {
    let server = Site::new(Backend::Cosmos).await.serve().await;
    let election = closed_election(&server).await;
    let hold = server.hold(|call| call.is_query() && call.is_to_ballot_box());
    let command = server.command(&["count", &election.id]).stderr(Stdio::null()).spawn().unwrap();
    hold.reached().await;
    drop(command);
    let server = server.kill().await.serve().await;
    finishes_by_itself(&server, &election).await;
    repeats_exactly(server, &election).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_count_killed_on_the_embedded_store_resumes_and_repeats_exactly() {
    let site = Site::new(Backend::Embedded).await;
    let server = crate::disk::serve_on_faulty_disk(&site).await;
    let election = closed_election(&server).await;
    // The count's first report is in the file by now, and the count cannot get past it.
    site.write("sync-stalls", "");
    let command = server.command(&["count", &election.id]).stderr(Stdio::null()).spawn().unwrap();
    until("the count has begun", async || site.path("sync-is-stalled").exists()).await;
    drop(command);
    let server = server.kill().await.serve().await;
    finishes_by_itself(&server, &election).await;
    repeats_exactly(server, &election).await;
}

#[tokio::test]
async fn a_count_outlasts_a_short_outage_at_each_of_its_steps() {
    let booth = Booth::open(Backend::Cosmos, 1).await;
    assert_eq!(booth.vote(0, None).await.verdict(), "204");
    booth.server.run(&["election", "close", &booth.election.id]).await;
    // Throttled for longer than the SDK retries, from the first time that each kind of call is seen after a pause.
    let outages = parking_lot::Mutex::new(HashMap::<String, Instant>::new());
    let step = |call: &Call| {
        let written = ["Count", "Part", "Audit"].map(|kind| String::from_utf8_lossy(&call.body).contains(kind));
        format!("{} {written:?}", call.uri.path())
    };
    booth.server.intercept(move |call, emulator| {
        let mut outages = outages.lock();
        let began = outages.entry(step(&call)).or_insert_with(Instant::now);
        if began.elapsed() > Duration::from_secs(5) {
            *began = Instant::now();
        }
        let down = call.is_work() && began.elapsed() < Duration::from_millis(400);
        async move { if down { status(429) } else { emulator.execute(call).await } }
    });
    assert_eq!(Counted::by(&booth.server, &booth.election.id).await.unwrap().receipts.len(), 1);
}

#[tokio::test]
async fn a_result_whose_commit_cannot_be_confirmed_at_first_is_kept_whole() {
    let server = Site::new(Backend::Cosmos).await.serve().await;
    let election = closed_election(&server).await;
    // The result is committed, its reply is lost, and the read that would confirm it fails.
    let confirmable = Arc::new(AtomicBool::new(true));
    server.intercept(move |call, emulator| {
        let saves = call.is_batch() && String::from_utf8_lossy(&call.body).contains("Audit-");
        let refused = call.uri.path().contains("/Audit-") && !confirmable.swap(true, SeqCst);
        confirmable.fetch_and(!saves, SeqCst);
        async move {
            let reply = emulator.execute(call).await;
            if saves || refused { status(if saves { 500 } else { 400 }) } else { reply }
        }
    });
    assert_eq!(Counted::by(&server, &election.id).await.unwrap().receipts.len(), VOTERS);
}
