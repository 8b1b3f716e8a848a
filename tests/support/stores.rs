//! Opens either store inside the test's own process.

use super::{Server, Site, emulator};
use std::sync::Arc;
use votum::store::{
    Store,
    cosmos::{CosmosSettings, CosmosStore, Credential},
    sqlite::{Folder, SqliteStore},
};

impl Site {
    /// The store that this site's servers use. The embedded one must have no server running.
    pub async fn open_store(&self) -> Arc<dyn Store> {
        if let Some(emulator) = &self.emulator {
            let credential = Credential::key(emulator::KEY).unwrap();
            let settings = CosmosSettings { endpoint: emulator.url.clone(), database: "votum".into(), credential };
            return Arc::new(CosmosStore::open(&settings, Arc::default()).await.unwrap());
        }
        Arc::new(SqliteStore::open(self.free_folder().await, Arc::default()).unwrap())
    }

    /// Closes a store from `open_store`, and starts a server on it.
    pub async fn restart_after(&self, store: Arc<dyn Store>) -> Server {
        self.close(store).await;
        self.serve().await
    }

    pub async fn close(&self, store: Arc<dyn Store>) {
        drop(store);
        self.free_folder().await;
    }

    /// A store that was just dropped gives its folder back once its writer has stopped.
    async fn free_folder(&self) -> Folder {
        for _ in 0..500 {
            if let Ok(folder) = Folder::lock(&self.path("votum-data")) {
                return folder;
            }
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        panic!("the data folder stayed locked");
    }
}
