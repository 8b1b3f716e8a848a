//! Turnout and results.

use crate::{support::on_both_stores, *};
use serde_json::json;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, BufReader};

on_both_stores!(turnout_is_watched_until_the_close, a_tie_waits_for_the_lot, an_all_blank_election_has_no_winner);

async fn turnout_is_watched_until_the_close(backend: Backend) {
    let server = serve(backend).await;
    let roll = "voter_id,district_id,district_name\n1,1,North\n2,1,North\n3,2,South\n4,2,South\n";
    let id = open_with(&server, roll).await;
    let mut watch = server.command(&["turnout", &id, "--watch", "--interval", "1"]);
    let mut watch = watch.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    assert_eq!(lines.next_line().await.unwrap().unwrap(), "0 of 4 have voted (0.00%).");
    for code in &column(&server, "codes.csv", "code")[..3] {
        assert_eq!(vote_blank(&server, &id, code).await, 204);
    }
    eventually("the watch", async || lines.next_line().await.unwrap().unwrap().starts_with("3 of 4")).await;
    let table = squeezed(&server.run(&["turnout", &id]).await);
    for row in ["may lag; the count is exact", "1 North 2 2 100.00%", "2 South 1 2 50.00%"] {
        assert_has(&table, row);
    }
    server.run(&["election", "close", &id]).await;
    eventually("the watch to end", async || lines.next_line().await.unwrap().is_none()).await;
    assert!(watch.wait().await.unwrap().success());
}

async fn a_tie_waits_for_the_lot(backend: Backend) {
    let server = serve(backend).await;
    let toml = SMALL_ELECTION.replace("Tabs", "=Tabs").replace("Ada", "@Ada") + "[[party]]\nname = \"Nobody\"";
    let election = server.draft(&toml, &[], 3, 1).await;
    let id = &election.id;
    server.run(&["election", "open", id]).await;
    for party in 0..2 {
        assert_eq!(server.vote(id, &election.codes[party], &election.choice(party, Some(0))).await.status, 204);
    }
    server.refuses(&["results", id], "no result yet").await;
    server.refuses(&["election", "publish", id], "no result yet").await;
    let seats = |result: &Value| [0, 1, 2].map(|party| result["parties"][party]["seats"].clone());
    let result = server.result(id).await;
    assert_eq!(result["tie"], json!({"seats": 1, "partyIds": ([0, 1].map(|at| &election.parties[at]["partyId"]))}));
    assert_eq!(seats(&result), [2, 2, 0]);
    assert_has(&server.run(&["results", id]).await, "Tie: \"=Tabs\", \"Spaces\"");
    let csv = server.run(&["results", id, "--format", "csv"]).await;
    assert_has(&csv, "total,,candidate,'=Tabs,'@Ada,1,\n");
    assert_has(&csv, "total,,tied,'=Tabs,,1,\n");

    let lot = |winner| ["election", "lot", id, "--winner", winner];
    server.refuses(&lot("Nobody"), "of the tied parties").await;
    server.run(&lot("Spaces")).await;
    server.refuses(&lot("=Tabs"), "drawn once").await;
    assert_eq!(audited(&server, id, "lot").await, ["won by [\"Spaces\"]"]);
    assert_has(&squeezed(&server.run(&["results", id]).await), "5 Spaces by lot");

    for page in ["result", "result/csv", "result/districts", "record"] {
        assert_eq!(server.get(&format!("/election/{id}/{page}")).await.status, 404);
    }
    server.run(&["election", "publish", id]).await;
    let result = server.get(&format!("/election/{id}/result")).await.json();
    assert_eq!(seats(&result), [2, 3, 0]);
    assert!(result["tie"].is_null());
}

async fn an_all_blank_election_has_no_winner(backend: Backend) {
    let server = serve(backend).await;
    let support::Election { id, codes, .. } = server.open_election(4, 1).await;
    for code in &codes[..3] {
        assert_eq!(vote_blank(&server, &id, code).await, 204);
    }
    let result = server.result(&id).await;
    assert!(result["tie"].is_null());
    assert_eq!([0, 1].map(|party| &result["parties"][party]["seats"]), [0, 0]);
    let table = server.run(&["results", &id]).await;
    assert_has(&table, "3 of 4 voted (75.00%); 3 blank");
    assert_has(&table, "there is no winner");
}
