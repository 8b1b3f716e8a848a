//! Turnout while voting runs.

use super::{Result, Service};
use crate::{
    domain::{
        ids::ElectionId,
        tally::{DistrictName, name_of},
    },
    store::Votes,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Turnout {
    pub eligible: u64,
    pub voted: u64,
    /// Always true on Cosmos DB. Only the count is exact.
    pub may_lag: bool,
    /// True while more ballots are known to be unread. Asking again reads on.
    pub catching_up: bool,
    pub districts: Vec<DistrictTurnout>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DistrictTurnout {
    #[serde(flatten)]
    pub district: DistrictName,
    pub eligible: u64,
    pub voted: u64,
}

impl Service {
    pub async fn turnout(&self, id: ElectionId) -> Result<Turnout> {
        let election = self.election(id).await?;
        let (names, sizes) = (self.districts(&election).await?, self.sizes(&election).await?);
        let votes = match election.opened_at {
            Some(opened) => self.store.votes(id, opened).await?,
            None => Votes { current: true, ..Votes::default() },
        };
        let district = |(&id, &eligible)| DistrictTurnout {
            district: name_of(&names, id),
            eligible,
            voted: votes.by_district.get(&id).copied().unwrap_or(0),
        };
        Ok(Turnout {
            eligible: sizes.values().sum(),
            voted: votes.by_district.values().sum(),
            may_lag: self.store.is_shared(),
            catching_up: !votes.current,
            districts: sizes.iter().map(district).collect(),
        })
    }
}
