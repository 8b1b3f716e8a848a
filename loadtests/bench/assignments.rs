//! Times a filtered and sorted page of `GET /assignment` on the embedded store: `cargo bench --bench assignments`.

#[path = "../../tests/support/mod.rs"]
mod support;

use reqwest::Method;
use serde_json::{Value, json};
use std::time::Instant;
use support::{ADMIN_TOKEN, Backend, Reply, Server, Site, issuer::Issuer};

async fn admin(server: &Server, path: &str, body: Value) -> Reply {
    let reply =
        Reply::to(server.request(Method::POST, &format!("/admin/election{path}")).bearer_auth(ADMIN_TOKEN).json(&body))
            .await;
    assert!(reply.status < 300, "{reply:?}");
    reply
}

#[tokio::main]
async fn main() {
    let issuer = Issuer::start().await;
    let server = issuer.trusted_by(Site::new(Backend::Embedded).await).serve().await;
    let mut created = 0;
    for assignments in [100, 10_000] {
        for number in created..assignments {
            let definition =
                json!({"name": format!("Vote {}", uuid::Uuid::new_v4()), "signIn": true, "parties": [{"name": "Yes"}]});
            let id = admin(&server, "", json!({"definition": definition})).await.json()["electionId"]
                .as_str()
                .unwrap()
                .to_owned();
            admin(&server, &format!("/{id}/roll/districts"), json!([{"districtId": 1, "newVoters": 1}])).await;
            admin(&server, &format!("/{id}/roll"), json!([{"voterId": "1", "districtId": 1}])).await;
            admin(&server, &format!("/{id}/open"), json!({})).await;
            if number % 4 == 0 {
                admin(&server, &format!("/{id}/close"), json!({})).await;
            }
        }
        created = assignments;

        let (token, mut times) = (issuer.token("1"), Vec::new());
        for _ in 0..=500 {
            let started = Instant::now();
            let reply =
                server.get_as(&token, "/assignment?status=active&sort_field=name&sort=desc&page=2&page_size=20").await;
            times.push(started.elapsed());
            assert_eq!(reply.json()["totalResults"], assignments * 3 / 4);
        }
        let first = times.remove(0);
        times.sort();
        println!(
            "{assignments} assignments: median {:.2?}, p99 {:.2?}, first after a change {first:.2?}",
            times[250], times[495]
        );
    }
}
