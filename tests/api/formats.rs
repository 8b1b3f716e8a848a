//! What was stored or handed to voters in each format must work in every later version.

use crate::support::{Backend, Reply, Site};
use serde_json::json;

#[tokio::test]
async fn an_election_begun_in_format_1_can_be_finished() {
    const ID: &str = "f573b876-4f6d-47b0-af05-a3c2c2ed9ca8";
    const RECORD_KEY: &str = "bca5acb4fa5bd724cfc94a61a827ce142c3008d2172d02eaf73ba7a420a0ed1b";
    const RECEIPT: &str = "9A27XHMPD2JKGN3B3APH1YQCGC";
    let (voted, replaced, current) = (
        "PQ6G-NT5N-VMTZ-RETZ-G3RJ-VNMB-SKT1-7N82",
        "GA5K-KBT1-JHFX-4V6X-G1QX-JKBN-RHK7-KHG2",
        "6D6T-ZQK9-0YRA-RN1Q-G5QX-JKBN-RHK7-KHG2",
    );

    let site = Site::new(Backend::Embedded).await;
    std::fs::create_dir(site.path("votum-data")).unwrap();
    rusqlite::Connection::open(site.path("votum-data/votum.db"))
        .unwrap()
        .execute_batch(include_str!("format-1.sql"))
        .unwrap();
    let (server, blank) = (site.serve().await, json!({"partyId": null}));

    let repeat = Reply::to(server.vote_request(ID, voted, &blank).header("idempotency-key", "first")).await;
    assert_eq!(repeat.header("x-vote-receipt"), RECEIPT);
    for (code, status) in [(voted, 409), (replaced, 401), (current, 204)] {
        assert_eq!(server.vote(ID, code, &blank).await.status, status);
    }
    assert_eq!(
        server.run(&["roll", "add", ID, "ada@example.org", "--district", "2"]).await.lines().next(),
        Some(voted)
    );

    let result = server.result(ID).await;
    assert_eq!([&result["eligible"], &result["blank"], &result["parties"][1]["candidates"][1]["votes"]], [3, 1, 1]);
    server.run(&["export", ID, "record.json"]).await;
    server.run(&["verify", "record.json", "--key", RECORD_KEY, "--receipt", RECEIPT]).await;
}
