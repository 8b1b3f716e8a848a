use crate::support::{Backend, Reply, SMALL_ELECTION, Site, on_both_stores};
use reqwest::Method;
use serde_json::{Value, json};
use std::io::Read;

on_both_stores!(listings_show_frozen_ballots_and_hide_drafts, a_wrong_election_poisons_nothing);

const DEMO: &str = "af555808-063a-4eeb-9eb2-77090a2bff42";

async fn listings_show_frozen_ballots_and_hide_drafts(backend: Backend) {
    let server = Site::new(backend).await.serve().await;
    let election = server.draft(SMALL_ELECTION, &[], 1, 1).await;
    let path = format!("/election/{}/party", election.id);
    assert_eq!(server.get("/election").await.json(), json!([]));
    assert_eq!(server.get(&path).await.verdict(), "404 election-not-found");

    server.run(&["election", "open", &election.id]).await;
    let listed = server.get("/election").await;
    let one = &listed.json()[0];
    assert_eq!([&one["electionId"], &one["name"], &one["status"]], [election.id.as_str(), "Works council", "open"]);
    let parties = server.get(&path).await.json();
    assert_eq!(
        [&parties[0]["name"], &parties[1]["name"], &parties[1]["candidates"][1]["name"]],
        ["Tabs", "Spaces", "Di"]
    );
    server.write("other.toml", SMALL_ELECTION.replace("Tabs", "Other"));
    server.refuses(&["election", "update", &election.id, "other.toml"], "cannot change its ballot").await;

    server.run(&["election", "close", &election.id]).await;
    let again =
        Reply::to(server.request(Method::GET, "/election").header("if-none-match", listed.header("etag"))).await;
    assert_eq!(again.json()[0]["status"], "closed");
}

async fn a_wrong_election_poisons_nothing(backend: Backend) {
    let server = Site::new(backend).await.serve().await;
    let (first, second) = (server.open_election(1, 1).await, server.open_election(1, 1).await);
    let choice = first.choice(0, Some(0));
    assert_eq!(server.vote(&second.id, &second.codes[0], &choice).await.verdict(), "404 party-not-found");
    assert_eq!(server.vote(DEMO, &first.codes[0], &choice).await.verdict(), "404 election-not-found");
    assert_eq!(server.get(&format!("/election/{DEMO}/party")).await.verdict(), "404 election-not-found");
    assert_eq!(server.vote(&first.id, &first.codes[0], &choice).await.status, 204);
    server.run(&["seed", "--voters", "3", "--codes", "demo.csv"]).await;
    assert_eq!(server.get(&format!("/election/{DEMO}/party")).await.status, 200);
}

#[tokio::test]
async fn the_demo_has_the_references_ids_and_is_served_ready_made() {
    let site = Site::new(Backend::Embedded).await.with("TMPDIR", ".");
    let server = site.start(site.command(&["demo", "--voters", "20", "--codes", "codes.csv"])).await;
    let get = async |query: &str, name: &str, value: &str| {
        Reply::to(server.request(Method::GET, &format!("/election/{DEMO}/party{query}")).header(name, value)).await
    };
    let plain = get("", "accept-encoding", "br;q=0, gzip;q=0.0").await;
    let parties: Value = plain.json();
    assert_eq!(parties[0]["partyId"], "77948df2-a387-5efd-936a-9324a753c6e1");
    assert!(
        parties[0]["candidates"]
            .as_array()
            .unwrap()
            .iter()
            .any(|c| c["candidateId"] == "2996fe75-3a54-5bc8-b00b-3701cb494331")
    );
    assert_eq!([plain.header("vary"), plain.header("cache-control")], ["accept-encoding", "public, max-age=3600"]);

    let (gzip, brotli) =
        (get("?a=1", "accept-encoding", "GZIP").await, get("?a=2", "accept-encoding", "gzip, br;q=0.5").await);
    assert_eq!([gzip.header("content-encoding"), brotli.header("content-encoding")], ["gzip", "br"]);
    let (mut from_gzip, mut from_brotli) = (Vec::new(), Vec::new());
    flate2::read::GzDecoder::new(&gzip.body[..]).read_to_end(&mut from_gzip).unwrap();
    brotli::Decompressor::new(&brotli.body[..], 4_096).read_to_end(&mut from_brotli).unwrap();
    assert!(from_gzip == plain.body && from_brotli == plain.body);

    let unchanged = get("", "if-none-match", &format!("\"other\", {}", plain.header("etag"))).await;
    assert_eq!((unchanged.status, unchanged.body.len(), unchanged.header("etag")), (304, 0, plain.header("etag")));
    assert_eq!(get("", "if-none-match", "\"other\"").await.status, 200);
    assert_eq!(
        crate::operations::metric(&server, "votum_cache_misses_total").await,
        1.0,
        "a query string is no new entry"
    );

    // On loopback, the demo takes the reference's headers without a secret.
    let vote = server
        .request(Method::POST, &format!("/election/{DEMO}/vote"))
        .json(&json!({"PartyId": parties[0]["partyId"]}));
    assert_eq!(Reply::to(vote.header("x-voter-id", "7").header("x-election-district-id", "8")).await.status, 204);
    let codes = site.read_csv("codes.csv");
    assert_eq!(server.vote(DEMO, &codes[6]["code"], &json!({"partyId": null})).await.status, 409);
    assert!(server.log().contains(&codes[0]["link"]), "it prints a link that opens the ballot");
}
