//! The roll. An import first declares its districts, then adds voters in bounded chunks.

use super::{Error, Result, Service, documents::ATTEMPTS};
use crate::{
    domain::{
        code::{Claim, CodeKey, LAST_GENERATION},
        definition::check_name,
        election::{Blob, Election, Phase},
        ids::{DistrictId, ElectionId, VoterId, VoterKey},
        limits,
        tally::{self, District, Districts},
        text::Hex32,
    },
    store::{Assignment, Enrolled, Standing, StoreError, Voter},
};
use moka::future::Cache;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};
use utoipa::ToSchema;

const ROLL_PHASES: [Phase; 3] = [Phase::Draft, Phase::Upcoming, Phase::Open];

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewDistrict {
    pub district_id: DistrictId,
    pub name: Option<String>,
    /// How many voters are about to be added. A large district is spread over several partitions.
    pub new_voters: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewVoter {
    pub voter_id: String,
    pub district_id: DistrictId,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollEntry {
    pub district_id: DistrictId,
    /// The current code. A revoked voter has none.
    pub code: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub voted: bool,
    /// Whether this request added the voter.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub added: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedVoter {
    #[serde(flatten)]
    pub entry: RollEntry,
    /// What the audit log calls this voter.
    pub pseudonym: String,
}

pub type Sizes = BTreeMap<DistrictId, u64>;

pub struct RollCache {
    districts: Cache<Blob, Arc<Districts>>,
    /// By the election's revision, since every change to the roll is audited.
    sizes: Cache<Hex32, Arc<Sizes>>,
}

impl Default for RollCache {
    fn default() -> Self {
        let weight = |districts: usize| u32::try_from(districts + 100).unwrap_or(u32::MAX);
        let capacity = 4 * limits::DISTRICTS as u64;
        Self {
            districts: Cache::builder()
                .max_capacity(capacity)
                .weigher(move |_, all: &Arc<Districts>| weight(all.len()))
                .build(),
            // They expire in case a crash came between a change and its audit entry.
            sizes: Cache::builder()
                .max_capacity(capacity)
                .weigher(move |_, all: &Arc<Sizes>| weight(all.len()))
                .time_to_live(std::time::Duration::from_secs(600))
                .build(),
        }
    }
}

fn entry(codes: &CodeKey, voter: &Voter, added: bool) -> RollEntry {
    let claim = Claim { voter: voter.key, partition: voter.partition, generation: voter.standing.generation };
    let code = (!voter.standing.revoked).then(|| codes.issue(claim));
    RollEntry { district_id: voter.partition.district, code, voted: voter.receipt.is_some(), added }
}

impl Service {
    pub(super) async fn districts(&self, election: &Election) -> Result<Arc<Districts>> {
        let Some(blob) = election.districts else { return Ok(Arc::default()) };
        let read = self.with_blob(election.election_id, blob, |districts| Ok(Arc::new(districts)));
        self.rolls.districts.try_get_with(blob, read).await.map_err(Arc::unwrap_or_clone)
    }

    /// The eligible voters of each district.
    pub(super) async fn sizes(&self, election: &Election) -> Result<Arc<Sizes>> {
        let read = async {
            let partitions = tally::partitions(&*self.districts(election).await?);
            let mut sizes = Sizes::new();
            for (partition, size) in
                partitions.iter().zip(self.store.roll_sizes(election.election_id, &partitions).await?)
            {
                *sizes.entry(partition.district).or_default() += size;
            }
            Ok(Arc::new(sizes))
        };
        self.rolls.sizes.try_get_with(election.audit.hash, read).await.map_err(Arc::unwrap_or_clone)
    }

    fn voter_keys<'a>(
        &self,
        election: &Election,
        ids: impl ExactSizeIterator<Item = &'a str>,
    ) -> Result<Vec<VoterKey>> {
        if ids.len() > limits::ROLL_CHUNK {
            return Err(Error::Invalid(format!("send at most {} voters in one request", limits::ROLL_CHUNK)));
        }
        let keys = self.keys.organiser(&election.terms.organiser);
        ids.map(|id| VoterId::parse(id).map(|id| keys.voter(&id)).map_err(|cause| Error::Invalid(cause.into())))
            .collect()
    }

    /// Must come before the districts' voters are added, so that the count knows every partition.
    pub async fn declare_districts(&self, id: ElectionId, new: Vec<NewDistrict>) -> Result<()> {
        for _ in 0..ATTEMPTS {
            let election = self.election(id).await?;
            election.require(self.now(), &ROLL_PHASES, "add voters")?;
            let before = self.districts(&election).await?;
            let after = with_districts(&before, &*self.sizes(&election).await?, &new)?;
            if after == *before {
                return Ok(());
            }
            let (blob, mut swapped) = (self.write_blob(id, &after).await?, false);
            let swap = |current: &mut Election, now| {
                current.require(now, &ROLL_PHASES, "add voters")?;
                swapped = current.districts == election.districts;
                current.districts = Some(blob).filter(|_| swapped).or(current.districts);
                Ok::<_, Error>(swapped.then(|| format!("the roll has {} districts", after.len())))
            };
            self.change(id, "districts", swap).await?;
            self.delete_blobs(id, if swapped { election.districts } else { Some(blob) }).await?;
            if swapped {
                return Ok(());
            }
        }
        Err(StoreError::Conflict.into())
    }

    /// A repeat is harmless, and gives the same codes.
    pub async fn enrol(&self, id: ElectionId, voters: Vec<NewVoter>) -> Result<Vec<RollEntry>> {
        let election = self.election(id).await?;
        election.require(self.now(), &ROLL_PHASES, "add voters")?;
        let keys = self.voter_keys(&election, voters.iter().map(|voter| voter.voter_id.as_str()))?;
        let districts = self.districts(&election).await?;
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(keys.len(), Default::default());
        let place = |(key, NewVoter { voter_id, district_id }): (VoterKey, &NewVoter)| match districts.get(district_id)
        {
            _ if !seen.insert(key) => Err(Error::Invalid(format!("voter {voter_id:?} is in the request twice"))),
            None => Err(Error::Invalid(format!("district {district_id} has not been declared"))),
            Some(district) => Ok((key, district.partition(*district_id, key))),
        };
        let enrolled = self.store.enrol(id, keys.into_iter().zip(&voters).map(place).collect::<Result<_>>()?).await?;

        let added = enrolled.iter().filter(|one| one.added).count();
        // Even with none added: an earlier attempt may have added them and then failed.
        self.note(id, "add voters", format!("{} sent, {added} new", enrolled.len())).await?;
        self.assign(&election, enrolled.iter().map(|one| &one.voter).collect()).await?;
        let codes = self.keys.codes(id);
        let answer = |(Enrolled { voter, added }, asked): (&Enrolled, &NewVoter)| match voter.partition.district {
            district if district == asked.district_id => Ok(entry(&codes, voter, *added)),
            district => Err(Error::NotAllowed(format!(
                "voter {:?} is already on the roll, in district {district}",
                asked.voter_id
            ))),
        };
        enrolled.iter().zip(&voters).map(answer).collect()
    }

    async fn assign(&self, election: &Election, voters: Vec<&Voter>) -> Result<()> {
        if !election.terms.sign_in {
            return Ok(());
        }
        let (keys, now) = (self.keys.organiser(&election.terms.organiser), self.now());
        // Where retention may have removed a completed assignment, it must not come back.
        let young = election.opened_at.is_none_or(|opened| opened > self.retention_cutoff());
        let due = voters.into_iter().filter(|voter| !voter.standing.revoked && (young || voter.receipt.is_none()));
        let assignment =
            |voter: &Voter| Assignment { election: election.election_id, completed_at: voter.receipt.map(|_| now) };
        Ok(self.store.assign(due.map(|voter| (keys.member(voter.key), assignment(voter))).collect()).await?)
    }

    /// In order, with `None` for those who are not on the roll.
    pub async fn look_up(&self, id: ElectionId, voter_ids: Vec<String>) -> Result<Vec<Option<RollEntry>>> {
        let keys = self.voter_keys(&self.election(id).await?, voter_ids.iter().map(String::as_str))?;
        let (voters, codes) = (self.store.find_voters(id, keys).await?, self.keys.codes(id));
        Ok(voters.iter().map(|voter| voter.as_ref().map(|voter| entry(&codes, voter, false))).collect())
    }

    pub async fn revoke(&self, id: ElectionId, voter_id: &str) -> Result<ChangedVoter> {
        self.change_voter(id, voter_id, "revoke", |standing| Ok(Standing { revoked: true, ..standing })).await
    }

    /// Cancels the voter's code and gives a new one. A revoked voter is reinstated by it.
    pub async fn reissue(&self, id: ElectionId, voter_id: &str) -> Result<ChangedVoter> {
        let next = |standing: Standing| match standing.generation {
            LAST_GENERATION => {
                Err(Error::NotAllowed(format!("a code can be reissued at most {LAST_GENERATION} times")))
            }
            generation => Ok(Standing { generation: generation + 1, revoked: false }),
        };
        self.change_voter(id, voter_id, "reissue", next).await
    }

    async fn change_voter(
        &self,
        id: ElectionId,
        voter_id: &str,
        action: &str,
        next: impl Fn(Standing) -> Result<Standing>,
    ) -> Result<ChangedVoter> {
        let election = self.election(id).await?;
        election.require(self.now(), &ROLL_PHASES, "change the roll")?;
        let key = self.voter_keys(&election, [voter_id].into_iter())?[0];
        let (pseudonym, mut target) = (self.keys.pseudonym(id, key), None);
        for _ in 0..ATTEMPTS {
            let voter = self.find_voter(id, key).await?.ok_or(Error::VoterNotFound)?;
            let standing = match target {
                Some(standing) if standing == voter.standing => standing,
                _ if voter.receipt.is_some() => {
                    return Err(Error::NotAllowed(format!("cannot {action}: the voter has voted")));
                }
                _ => *target.insert(next(voter.standing)?),
            };
            if standing != voter.standing {
                match self.store.set_standing(id, voter, standing).await {
                    // The next read shows whether it took effect.
                    Ok(()) | Err(StoreError::Conflict | StoreError::Failed(_)) => continue,
                    Err(refused) => return Err(refused.into()),
                }
            }
            self.note(id, action, format!("voter {pseudonym}")).await?;
            self.assign(&election, vec![&voter]).await?;
            if standing.revoked && election.terms.sign_in {
                self.store.unassign(self.keys.organiser(&election.terms.organiser).member(key), id).await?;
            }
            return Ok(ChangedVoter { entry: entry(&self.keys.codes(id), &voter, false), pseudonym });
        }
        Err(StoreError::Conflict.into())
    }
}

fn with_districts(before: &Districts, sizes: &Sizes, new: &[NewDistrict]) -> Result<Districts> {
    let (mut after, mut total) = (before.clone(), sizes.values().sum::<u64>());
    for NewDistrict { district_id, name, new_voters } in new {
        if district_id.0 > limits::NUMBER {
            return Err(Error::Invalid(format!("district {district_id} has more than 15 digits")));
        }
        let district = after.entry(*district_id).or_insert(District { name: None, shards: 1 });
        if let Some(name) = name {
            check_name(name).map_err(|cause| Error::Invalid(format!("the name of district {district_id} {cause}")))?;
            district.name = Some(name.clone());
        }
        district.grow_to(new_voters.saturating_add(sizes.get(district_id).copied().unwrap_or(0)));
        total = total.saturating_add(*new_voters);
    }
    if after.len() > limits::DISTRICTS || total > limits::VOTERS {
        let (districts, voters) = (limits::DISTRICTS, limits::VOTERS);
        let cause = format!(
            "a roll has at most {voters} voters and {districts} districts, and this one would have {total} and {}",
            after.len()
        );
        return Err(Error::Invalid(cause));
    }
    Ok(after)
}
