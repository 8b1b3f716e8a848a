//! Accounts and containers on which a ballot could be doubled or lost.

use crate::support::{Backend, Site};
use azure_data_cosmos_driver::in_memory_emulator::WriteMode;
use serde_json::{Value, json};
use votum::store::cosmos::CONTAINERS;

#[tokio::test]
async fn an_account_with_multi_region_writes_is_refused() {
    let site = Site::new(Backend::Cosmos).await;
    site.emulator.as_ref().unwrap().account.store().set_write_mode(WriteMode::Multi);
    site.refuses(&["serve"], "multi-region writes").await;
}

async fn site_with(container: &Value, member: &str, value: Value) -> Site {
    let (site, mut container) = (Site::new(Backend::Cosmos).await, container.clone());
    container[member] = value;
    let client = site.cosmos().await;
    client.create_database("votum", None).await.unwrap();
    client.database_client("votum").create_container(serde_json::from_value(container).unwrap(), None).await.unwrap();
    site
}

#[tokio::test]
async fn a_container_with_a_wrong_partition_key_or_an_expiring_ttl_is_refused() {
    for container in serde_json::from_str::<Vec<Value>>(CONTAINERS).unwrap() {
        let name = container["id"].as_str().unwrap();
        let site = site_with(&container, "partitionKey", json!({"paths": ["/id"], "kind": "Hash", "version": 2})).await;
        site.refuses(&["serve"], &format!("votum/{name}: its partition key is /id")).await;
        let site = site_with(&container, "defaultTtl", json!(3_600)).await;
        site.refuses(&["serve"], &format!("votum/{name}: it deletes documents after 3600 s")).await;
        // With -1, nothing expires unless a document asks to.
        assert_eq!(site_with(&container, "defaultTtl", json!(-1)).await.serve().await.get("/health").await.status, 200);
    }
}
