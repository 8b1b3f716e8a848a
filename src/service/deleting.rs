//! Deleting an election. Its audit log stays.

use super::{Error, Job, Result, Service};
use crate::{
    domain::{
        demo,
        election::{Election, State},
        ids::ElectionId,
        tally,
    },
    store::{Kind, StoreError},
};
use jiff::Timestamp;
use std::{sync::Arc, time::Duration};

/// How long one request waits. The work carries on after it.
const WAIT: Duration = Duration::from_secs(20);

impl Service {
    /// Returns whether it is done. Calling again waits on, or takes up an interrupted deletion.
    pub async fn delete(self: &Arc<Self>, id: ElectionId, confirmed: bool) -> Result<bool> {
        let (election, _) = self.stored(id).await?.ok_or(Error::ElectionNotFound)?;
        if !election.is_deleted() {
            let begin = |election: &mut Election, now| {
                if election.state != State::Draft && id != demo::ID && !confirmed {
                    return Err(Error::Unconfirmed);
                }
                let detail = format!("it was {}", election.phase(now).name());
                (election.state, election.ended_at) = (State::Deleting, Some(now));
                Ok(Some(detail))
            };
            self.change(id, "delete", begin).await?;
        }
        let Some(running) = self.begin(id, Job::Delete) else { return Ok(false) };
        let task = tokio::spawn(async move { running.service().erase(id).await });
        match tokio::time::timeout(WAIT, task).await {
            Ok(finished) => finished?.map(|()| true),
            Err(_) => Ok(false),
        }
    }

    async fn erase(&self, id: ElectionId) -> Result<()> {
        let Some((mut election, guard)) = self.stored(id).await?.filter(|(e, _)| e.state == State::Deleting) else {
            return Ok(());
        };
        if election.opened_at.is_some() {
            self.wait_out_votes(id).await;
        }
        self.store.purge(id, tally::partitions(&*self.districts(&election).await?)).await?;
        if election.terms.sign_in {
            self.store.sweep(vec![id], Timestamp::UNIX_EPOCH).await?;
        }
        self.delete_parties(id, &election.party_ids).await?;
        self.store.delete(id, Kind::Count, vec![id.to_string()]).await?;
        // These go last, because a second attempt needs the list of districts.
        let counted = election.counted.take().into_iter().flat_map(|counted| [counted.units, counted.receipts]);
        let blobs: Vec<_> = counted.chain(election.districts.take()).collect();
        election.state = State::Deleted;
        election.drop_key();
        if !self.save(&mut election, guard, "deleted", "its roll, ballots and result are gone").await? {
            return Err(StoreError::Conflict.into());
        }
        self.delete_blobs(id, blobs).await
    }
}
