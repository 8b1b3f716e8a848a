//! From a draft to deletion.

use crate::{support::on_both_stores, *};
use jiff::{SignedDuration, Timestamp};

on_both_stores!(
    a_draft_is_updated_previewed_and_deleted,
    voting_follows_the_schedule_across_a_restart,
    an_open_election_is_extended_but_a_closed_one_never_reopens,
    a_canceled_election_takes_no_votes_and_has_no_count,
    deleting_real_votes_needs_confirmation,
    the_demo_is_reset_for_the_next_load_test,
);

async fn a_draft_is_updated_previewed_and_deleted(backend: Backend) {
    let server = serve(backend).await;
    let draft = server.draft(SMALL_ELECTION, &[], 2, 1).await;
    server.write("new.toml", SMALL_ELECTION.replace("Spaces", "Margins"));
    server.run(&["election", "update", &draft.id, "new.toml"]).await;
    let preview = server.run(&["election", "preview", &draft.id]).await;
    assert_has(&preview, "2. Margins\n   1. Cy");
    assert_eq!(preview, server.run(&["election", "preview", "new.toml"]).await);
    assert_eq!(server.get("/election").await.json(), serde_json::json!([]));

    let other = create(&server, SMALL_ELECTION).await;
    server.run(&["election", "delete", &other]).await;
    assert!(!server.run(&["election", "list"]).await.contains(&other));
    server.run(&["election", "open", &draft.id]).await;
    assert_eq!(vote_blank(&server, &draft.id, &draft.codes[0]).await, 204);
    server.refuses(&["election", "update", &draft.id, "new.toml"], "the election is open").await;
}

/// Two elections, so that no vote has to fit between the restart and a deadline.
async fn voting_follows_the_schedule_across_a_restart(backend: Backend) {
    let server = serve(backend).await;
    let opening = server.draft(SMALL_ELECTION, &[], 1, 1).await;
    let closing = server.draft(SMALL_ELECTION, &[], 2, 1).await;
    let moment = Timestamp::now() + SignedDuration::from_secs(12);
    for (election, term, status) in [(&opening, "opens", 403), (&closing, "closes", 204)] {
        server.write("timed.toml", format!("{term} = {moment}\n{SMALL_ELECTION}"));
        server.run(&["election", "update", &election.id, "timed.toml"]).await;
        server.run(&["election", "open", &election.id]).await;
        assert_eq!(vote_blank(&server, &election.id, &election.codes[0]).await, status);
    }

    let server = server.kill().await.serve().await;
    eventually("the scheduled moment", async || Timestamp::now() > moment).await;
    assert_eq!(vote_blank(&server, &opening.id, &opening.codes[0]).await, 204);
    assert_eq!(vote_blank(&server, &closing.id, &closing.codes[1]).await, 403);
    server.refuses(&["election", "extend", &closing.id, "--closes", "2099-01-01T00:00:00Z"], "is closed").await;
    assert_says(&server.attempt(&["count", &closing.id]).await, true, "Counted 1 ballot");
}

async fn an_open_election_is_extended_but_a_closed_one_never_reopens(backend: Backend) {
    let server = serve(backend).await;
    let toml = format!("timezone = \"Europe/Vienna\"\ncloses = 2098-01-10T18:00:00\n{SMALL_ELECTION}");
    let id = server.draft(&toml, &[], 1, 1).await.id;
    server.run(&["election", "open", &id]).await;
    let extend = |closes| ["election", "extend", &id, "--closes", closes];
    server.refuses(&extend("2098-01-09T18:00:00"), "must be after").await;
    server.refuses(&extend("2098-03-30T02:30:00"), "daylight saving skips it").await;
    server.run(&extend("2098-07-01 18:00")).await;
    assert_eq!(server.get("/election").await.json()[0]["closes"], "2098-07-01T16:00:00Z");
    assert_eq!(audited(&server, &id, "extend").await, ["voting now ends at 2098-07-01T16:00:00Z"]);

    server.run(&["election", "close", &id]).await;
    server.run(&["election", "close", &id]).await;
    server.refuses(&["election", "open", &id], "the election is closed").await;
    server.refuses(&extend("2099-01-01T18:00:00"), "the election is closed").await;
}

async fn a_canceled_election_takes_no_votes_and_has_no_count(backend: Backend) {
    let server = serve(backend).await;
    let support::Election { id, codes, .. } = server.open_election(2, 1).await;
    server.refuses(&["election", "cancel", &id], "--yes").await;
    assert_eq!(vote_blank(&server, &id, &codes[0]).await, 204);
    server.run(&["election", "cancel", &id, "--yes"]).await;
    assert_eq!(vote_blank(&server, &id, &codes[1]).await, 403);
    server.refuses(&["count", &id], "canceled").await;
    server.refuses(&["election", "open", &id], "canceled").await;
}

async fn deleting_real_votes_needs_confirmation(backend: Backend) {
    let server = serve(backend).await;
    let support::Election { id, codes, .. } = server.open_election(2, 1).await;
    assert_eq!(vote_blank(&server, &id, &codes[0]).await, 204);
    server.refuses(&["election", "delete", &id], "lost for good. Pass --yes").await;
    assert_eq!(vote_blank(&server, &id, &codes[0]).await, 409);
    server.run(&["election", "delete", &id, "--yes"]).await;
    assert_eq!(vote_blank(&server, &id, &codes[1]).await, 404);
    assert_eq!(audited(&server, &id, "delete").await, ["it was open"]);
}

async fn the_demo_is_reset_for_the_next_load_test(backend: Backend) {
    const DEMO: &str = "af555808-063a-4eeb-9eb2-77090a2bff42";
    let server = serve(backend).await;
    let seed = ["seed", "--voters", "5", "--codes", "codes.csv"];
    server.run(&seed).await;
    let code = &column(&server, "codes.csv", "code")[0];
    assert_eq!(vote_blank(&server, DEMO, code).await, 204);
    server.run(&seed).await;
    assert_eq!(vote_blank(&server, DEMO, code).await, 409);
    server.run(&["election", "close", DEMO]).await;
    server.refuses(&seed, "--reset").await;
    server.run(&[&seed[..], &["--reset"]].concat()).await;
    assert_eq!(json_of(&server, &["turnout", DEMO]).await["voted"], 0);
    assert_eq!(vote_blank(&server, DEMO, code).await, 204);
}
