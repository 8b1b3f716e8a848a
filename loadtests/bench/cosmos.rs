//! Compares the server's CPU per vote with a bare loop of the same two SDK calls: `cargo bench --bench cosmos`.
//! Each is a process on one core, against the emulator with 1,000 physical partitions. It needs Linux.

#[path = "../../tests/support/mod.rs"]
mod support;

use azure_core::credentials::Secret;
use azure_data_cosmos::{
    AccountReference, CosmosClient, RoutingStrategy, TransactionalBatch,
    options::{BatchReplaceOptions, BinaryEncodingOptions, OperationOptions, Precondition, Region},
};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use support::{Backend, Site, emulator};
use votum::domain::demo;

const ROUNDS: u64 = 5;
const VOTES: u64 = 20_000;
const IN_FLIGHT: usize = 64;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The CPU time of all of a process's threads, in microseconds.
fn cpu(process: u32) -> f64 {
    let nanoseconds = |thread: std::fs::DirEntry| {
        std::fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten().filter_map(nanoseconds).sum::<f64>() / 1e3
}

/// Votes for `VOTES` voters from `first`, after a warm-up, and prints the CPU time per vote.
async fn bare_loop(endpoint: &str, first: u64) {
    // The two options that make the SDK cheapest, as in the server.
    let mut options = OperationOptions::default();
    options.session_capturing_disabled = Some(true);
    let client = CosmosClient::builder()
        .with_default_operation_options(options)
        .with_binary_encoding_options(BinaryEncodingOptions::new().with_enabled(false));
    let account = AccountReference::with_authentication_key(endpoint.parse().unwrap(), Secret::new(emulator::KEY));
    let client = client.build(account, RoutingStrategy::PreferredRegions(vec![Region::EAST_US])).await.unwrap();
    let container = client.database_client("votum").container_client("election-districts", None).await.unwrap();

    let vote = |voter: u64| {
        let container = container.clone();
        tokio::spawn(async move {
            let (partition, id) = (format!("{}/{}", demo::ID, demo::district(voter)), format!("Voter-{voter}"));
            let mut document: Value =
                container.read_item(partition.clone(), &id, None).await.unwrap().into_model().unwrap();
            let guard = Precondition::IfMatch(document["_etag"].as_str().unwrap().to_owned().into());
            document["voted"] = json!(true);
            let ballot = json!({"id": format!("Vote-{voter}"), "type": "Vote", "partitionKey": partition, "sealed": "A".repeat(88)});
            let batch = TransactionalBatch::new(partition).create_item(ballot).unwrap();
            let batch = batch
                .replace_item(id, document, Some(BatchReplaceOptions::default().with_precondition(guard)))
                .unwrap();
            let reply = container.execute_transactional_batch(batch, None).await.unwrap().into_model().unwrap();
            assert!(reply.results().iter().all(|result| result.is_success()));
        })
    };
    let vote_all =
        async |voters| stream::iter(voters).map(vote).buffer_unordered(IN_FLIGHT).map(Result::unwrap).count().await;
    vote_all(first..first + VOTES / 10).await;
    let before = cpu(std::process::id());
    let votes = vote_all(first + VOTES / 10..first + VOTES).await;
    println!("{}", (cpu(std::process::id()) - before) / votes as f64);
}

async fn compare() {
    let emulator = emulator::Emulator::start("127.0.0.1:0", 1_000).await.unwrap();
    let site = Site::new(Backend::Cosmos).await.with("VOTUM_COSMOS_ENDPOINT", emulator.url.as_str());
    let pinned = |arguments: &[&str]| {
        let mut command = site.program("taskset");
        command.args(["-c", "0"]).args(arguments);
        command
    };
    let server = site.start(pinned(&[env!("CARGO_BIN_EXE_votum"), "serve"])).await;
    server.run(&["seed", "--voters", &(2 * ROUNDS * VOTES).to_string(), "--codes", "codes.csv"]).await;
    let (codes, id, process) = (site.read_csv("codes.csv"), demo::ID.to_string(), server.process.id().unwrap());
    let body = json!({"partyId": server.get(&format!("/election/{id}/party")).await.json()[0]["partyId"]});

    for (round, voters) in (0..ROUNDS).zip(codes.chunks(VOTES as usize)) {
        let before = cpu(process);
        let replies =
            stream::iter(voters).map(|voter| server.vote(&id, &voter["code"], &body)).buffer_unordered(IN_FLIGHT);
        replies.for_each(async |reply| assert_eq!(reply.verdict(), "204")).await;
        let ours = (cpu(process) - before) / VOTES as f64;

        let (this, first) = (std::env::current_exe().unwrap(), (ROUNDS + round) * VOTES + 1);
        let output = pinned(&[this.to_str().unwrap(), "bare", emulator.url.as_str(), &first.to_string()])
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let bare: f64 = String::from_utf8(output.stdout).unwrap().trim().parse().unwrap();
        println!("CPU per vote: server {ours:.0} µs, bare loop {bare:.0} µs, ratio {:.2}", ours / bare);
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [mode, endpoint, first] if mode == "bare" => bare_loop(endpoint, first.parse().unwrap()).await,
        _ => compare().await,
    }
}
