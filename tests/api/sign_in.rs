use crate::{
    cosmos::Watch,
    support::{Backend, Election, SMALL_ELECTION, Server, Site, issuer::Issuer, on_both_stores},
};
use serde_json::{Value, json};
use std::{sync::atomic::Ordering, time::Duration};

on_both_stores!(a_member_has_one_vote_and_sees_it_at_once);

async fn open(server: &Server, preamble: &str) -> Election {
    let election = server.draft(&format!("sign_in = true\n{preamble}{SMALL_ELECTION}"), &[], 3, 2).await;
    server.run(&["election", "open", &election.id]).await;
    election
}

async fn a_member_has_one_vote_and_sees_it_at_once(backend: Backend) {
    let issuer = Issuer::start().await;
    let site = issuer.trusted_by(Site::new(backend).await);
    let server = site.serve().await;
    let (election, foreign, by_code) =
        (open(&server, "").await, open(&server, "organiser = 'Club'").await, server.open_election(3, 2).await);
    server.draft(&format!("sign_in = true{SMALL_ELECTION}"), &[], 3, 2).await;
    let replica = if backend == Backend::Cosmos { Some(site.serve().await) } else { None };
    let list = async |member: &str, query: &str| {
        let page = replica
            .as_ref()
            .unwrap_or(&server)
            .get_as(&issuer.token(member), &format!("/assignment{query}"))
            .await
            .json();
        let row = |row: &Value| json!([row["electionId"], row["status"]]);
        page["results"].as_array().unwrap().iter().map(row).collect::<Value>()
    };
    assert_eq!(list("1", "").await, json!([[election.id, "active"]]));
    assert_eq!(list("1", "?organiser=Club").await, json!([[foreign.id, "active"]]));
    assert_eq!(list("4", "").await, json!([]));

    let vote = async |election: &Election, bearer: &str| {
        server.vote(&election.id, bearer, &election.choice(0, None)).await.status
    };
    assert_eq!([vote(&by_code, &issuer.token("1")).await, vote(&election, &issuer.token("4")).await], [401, 401]);
    assert_eq!(vote(&election, &issuer.token("1")).await, 204);
    assert_eq!(list("1", "").await, json!([[election.id, "completed"]]));
    assert_eq!(list("1", "?organiser=Club").await, json!([[foreign.id, "active"]]));
    assert_eq!(vote(&election, &election.codes[0]).await, 409);
    assert_eq!(vote(&election, &election.codes[1]).await, 204);
    assert_eq!(list("2", "?status=completed").await, json!([[election.id, "completed"]]));
    assert_eq!(vote(&election, &issuer.token("2")).await, 409);

    server.run(&["roll", "revoke", &election.id, "3"]).await;
    assert_eq!((list("3", "").await, vote(&election, &issuer.token("3")).await), (json!([]), 401));
    for query in ["status=done", "sort_field=id", "sort=up", "page=-1", "page_size=0"] {
        assert_eq!(
            server.get_as(&issuer.token("1"), &format!("/assignment?{query}")).await.verdict(),
            "400 invalid-request"
        );
    }
    if backend == Backend::Cosmos {
        let watch = Watch::start(&site);
        list("1", "").await;
        assert!((1..=2).contains(&watch.take("assignments").len()) && watch.take("election-districts").is_empty());
    }
}

#[tokio::test]
async fn only_a_sound_token_signs_in() {
    let (issuer, impostor) = (Issuer::start().await, Issuer::start().await);
    let server = issuer.trusted_by(Site::new(Backend::Embedded).await).serve().await;
    let status = async |token: String| server.get_as(&token, "/assignment").await.status;
    let now = jiff::Timestamp::now().as_second();
    for claims in [
        json!({}),
        json!({"aud": ["other", "votum"], "azp": "votum"}),
        json!({"sub": "Ada@example.org", "email": "ada@example.org", "email_verified": true}),
    ] {
        assert_eq!(status(issuer.token_with(json!({}), claims.clone())).await, 200, "{claims}");
    }
    for claims in [
        json!({"iss": impostor.url}),
        json!({"iss": null}),
        json!({"aud": "other"}),
        json!({"aud": null}),
        json!({"aud": ["other", "votum"], "azp": "other"}),
        json!({"exp": now - 100}),
        json!({"exp": null}),
        json!({"nbf": now + 300}),
        json!({"iat": now + 300}),
        json!({"sub": null}),
        json!({"sub": "ada@example.org"}),
        json!({"sub": "ada@example.org", "email_verified": false}),
        json!({"sub": "ada@example.org", "email": "bo@example.org", "email_verified": true}),
    ] {
        assert_eq!(status(issuer.token_with(json!({}), claims.clone())).await, 401, "{claims}");
    }
    for algorithm in ["none", "HS256", "RS256", "ES384"] {
        assert_eq!(status(issuer.token_with(json!({"alg": algorithm}), json!({}))).await, 401);
    }
    assert_eq!(status(impostor.token_with(json!({}), json!({"iss": issuer.url}))).await, 401);
}

#[tokio::test]
async fn new_keys_are_followed_without_a_flood_of_fetches() {
    let issuer = Issuer::start().await;
    let server = issuer.trusted_by(Site::new(Backend::Embedded).await).serve().await;
    let started = std::time::Instant::now();
    for n in 100..200 {
        assert_eq!(
            server.get_as(&issuer.token_with(json!({"kid": n.to_string()}), json!({})), "/assignment").await.status,
            401
        );
    }
    assert!(issuer.fetches.load(Ordering::Relaxed) as u64 <= 1 + started.elapsed().as_secs() / 5);
    issuer.rotate();
    tokio::time::sleep(Duration::from_secs(5)).await;
    assert_eq!(server.get_as(&issuer.token("1"), "/assignment").await.status, 200);
}

#[tokio::test]
async fn a_silent_issuer_does_not_stop_voting_by_code() {
    let (issuer, silent) = (Issuer::start().await, std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let site = issuer.trusted_by(Site::new(Backend::Embedded).await);
    let server = site.with("VOTUM_OIDC_ISSUER", &format!("http://{}", silent.local_addr().unwrap())).serve().await;
    let election = open(&server, "").await;
    assert_eq!(
        server.vote(&election.id, &issuer.token("1"), &election.choice(0, None)).await.verdict(),
        "503 not-stored"
    );
    assert_eq!(server.vote(&election.id, &election.codes[0], &election.choice(0, None)).await.status, 204);
}
