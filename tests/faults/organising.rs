//! An organiser's changes while the store fails.

use crate::{
    proxy::Chaos,
    support::{ADMIN_TOKEN, Backend, Server, Site},
};
use serde_json::Value;

async fn import(server: &Server, id: &str, voters: usize, codes: &str) -> Vec<String> {
    let rows: String = (1..=voters).map(|voter| format!("{voter},{}\n", voter % 5 + 1)).collect();
    server.write("roll.csv", format!("voter_id,district_id\n{rows}"));
    server.run(&["roll", "import", id, "roll.csv", "--codes", codes]).await;
    server.read_csv(codes).into_iter().map(|row| row["code"].clone()).collect()
}

async fn eligible(server: &Server, id: &str) -> Value {
    server.get_as(ADMIN_TOKEN, &format!("/admin/election/{id}/turnout")).await.json()["eligible"].clone()
}

#[tokio::test]
async fn an_import_under_faults_gives_the_right_roll() {
    const VOTERS: usize = 400;
    let server = Site::new(Backend::Cosmos).await.serve().await;
    let election = server.open_election(5, 5).await;
    Chaos::unleash(&server, 2, None);
    let codes = import(&server, &election.id, VOTERS, "faulty.csv").await;
    server.stop_intercepting();

    assert_eq!(eligible(&server, &election.id).await, VOTERS);
    assert_eq!(import(&server, &election.id, VOTERS, "calm.csv").await, codes);
    for code in &codes {
        assert_eq!(server.vote(&election.id, code, &election.choice(0, None)).await.verdict(), "204");
    }
    let result = server.result(&election.id).await;
    assert_eq!([&result["eligible"], &result["ballots"]], [VOTERS, VOTERS]);
}
