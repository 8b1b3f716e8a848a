//! The rules of voting, each written once for both stores.

pub mod assignments;
mod blobs;
pub mod casting;
pub mod counting;
mod deleting;
mod documents;
pub mod elections;
pub mod enrolling;
mod error;
mod fresh;
pub mod identity;
pub mod listings;
mod live;
pub mod output;
pub mod results;
pub mod sign_in;
mod sorter;
pub mod spreadsheet;
mod thrift;
pub mod turnout;

pub use error::{Error, Result};

use crate::{
    domain::{ids::ElectionId, keys::Keys, text::Hex32},
    observe::Metrics,
    store::{FORMAT, Guard, Kind, Store, StoreError},
};
use anyhow::{Context, ensure};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};
use tokio::sync::Semaphore;

pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub struct Options {
    pub clock: Clock,
    /// How far replicas' clocks may differ. The count waits this much longer.
    pub clock_skew: Duration,
    pub assignment_retention: SignedDuration,
    pub sign_in: Option<sign_in::Issuer>,
}

pub struct Service {
    store: Arc<dyn Store>,
    keys: Keys,
    options: Options,
    pub metrics: Arc<Metrics>,
    elections: live::Elections,
    output: output::OutputCache,
    rolls: enrolling::RollCache,
    /// Bounds the voters' requests that are in the store at once.
    admission: Semaphore,
    downloads: Arc<Semaphore>,
    /// The elections that this process is counting or deleting.
    jobs: Mutex<foldhash::HashSet<(ElectionId, Job)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    Count,
    Delete,
}

/// The right to run a job in this process, given back on drop.
struct Running {
    service: Arc<Service>,
    key: (ElectionId, Job),
}

impl Running {
    fn service(&self) -> &Arc<Service> {
        &self.service
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.service.jobs.lock().remove(&self.key);
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stamp {
    format: u32,
    #[serde(default)]
    secret_fingerprint: Hex32,
}

/// Stamps a new store, and refuses one with a newer format or another secret.
async fn check_stamp(store: &dyn Store, keys: &Keys) -> anyhow::Result<()> {
    let (scope, name) = (ElectionId(uuid::Uuid::nil()), "votum");
    if store.read(scope, Kind::Store, name).await?.is_none() {
        let stamp = Stamp { format: FORMAT, secret_fingerprint: keys.fingerprint() };
        match store.write(scope, vec![documents::write(Kind::Store, name, &stamp, Guard::Absent)?]).await {
            Ok(()) | Err(StoreError::Conflict) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let (stamp, _) = store.read(scope, Kind::Store, name).await?.context("the store lost its stamp")?;
    let Stamp { format, secret_fingerprint } = serde_json::from_value(stamp)?;
    ensure!(format <= FORMAT, "the store has format {format}, and this votum reads up to {FORMAT}; use a newer votum");
    ensure!(
        secret_fingerprint == keys.fingerprint(),
        "VOTUM_SECRET is not the secret that this store was created with"
    );
    Ok(())
}

impl Service {
    pub async fn start(
        store: Arc<dyn Store>,
        keys: Keys,
        options: Options,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Arc<Self>> {
        check_stamp(&*store, &keys).await?;
        // A remote store needs few enough in flight that each finishes well within its deadline.
        let admission = Semaphore::new(if store.is_shared() { 256 } else { 4_096 });
        Ok(Arc::new(Self {
            store,
            keys,
            options,
            output: output::OutputCache::new(metrics.clone()),
            metrics,
            elections: Default::default(),
            rolls: Default::default(),
            admission,
            downloads: Arc::new(Semaphore::new(results::DOWNLOADS)),
            jobs: Mutex::default(),
        }))
    }

    pub fn now(&self) -> Timestamp {
        (self.options.clock)()
    }

    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    pub fn issuer(&self) -> Result<&sign_in::Issuer> {
        self.options.sign_in.as_ref().ok_or(Error::SignInOff)
    }

    fn begin(self: &Arc<Self>, election: ElectionId, job: Job) -> Option<Running> {
        let key = (election, job);
        let free = self.jobs.lock().insert(key);
        free.then(|| Running { service: self.clone(), key })
    }

    /// Takes up interrupted counts and drops expired assignments, now and then hourly. It never returns.
    pub async fn keep_house(self: Arc<Self>) {
        loop {
            let counting = self.resume_counts().await;
            if let Err(error) = counting.clone().and(self.expire_assignments().await) {
                tracing::warn!(cause = error.explained(), "housekeeping failed, and will be tried again");
            }
            // A count that seems to be running elsewhere may turn out to have died.
            tokio::time::sleep(if matches!(counting, Ok(false)) {
                Duration::from_secs(3_600)
            } else {
                counting::LEASE
            })
            .await;
        }
    }
}
