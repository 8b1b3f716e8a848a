//! Adding up ballots by district, and pooling districts too small to report alone.

use super::{
    ballot::Choice,
    ids::{DistrictId, Partition, VoterKey},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;

/// A partition of Cosmos DB takes about 600 votes a second, so this many voters cannot fill one for long.
const VOTERS_PER_SHARD: u64 = 2_500;

/// A district of the roll.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct District {
    pub name: Option<String>,
    /// It only ever grows, and voters stay in the shard they were first given.
    pub shards: u8,
}

pub type Districts = BTreeMap<DistrictId, District>;

impl District {
    pub fn grow_to(&mut self, voters: u64) {
        self.shards = self.shards.max(u8::try_from(voters.div_ceil(VOTERS_PER_SHARD)).unwrap_or(u8::MAX));
    }

    pub fn partition(&self, district: DistrictId, voter: VoterKey) -> Partition {
        Partition { district, shard: voter.group(self.shards) }
    }

    pub fn partitions(&self, district: DistrictId) -> impl Iterator<Item = Partition> + use<> {
        (0..self.shards).map(move |shard| Partition { district, shard })
    }
}

pub fn partitions(districts: &Districts) -> Vec<Partition> {
    districts.iter().flat_map(|(&id, district)| district.partitions(id)).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DistrictName {
    pub district_id: DistrictId,
    pub name: Option<String>,
}

impl std::fmt::Display for DistrictName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "district {}", self.district_id)?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, " ({name})"))
    }
}

/// A district, or the pool of small districts. No finer result is ever stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unit {
    pub districts: Vec<DistrictName>,
    pub eligible: u64,
    pub ballots: u64,
    pub blank: u64,
    /// For each party in ballot order, with its candidates' votes.
    pub votes: Vec<u64>,
    /// [party, candidate, votes] for each candidate with a vote. Positions count from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Vec<u32>>)]
    pub preferences: Vec<(u16, u16, u32)>,
}

#[derive(Default)]
struct DistrictTally {
    eligible: u64,
    marked: u64,
    ballots: u64,
    choices: foldhash::HashMap<Choice, u32>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("in {district}, {marked} voters are marked as having voted, but {ballots} ballots are held")]
pub struct Mismatch {
    pub district: DistrictName,
    pub marked: u64,
    pub ballots: u64,
}

#[derive(Default)]
pub struct Tally(foldhash::HashMap<DistrictId, DistrictTally>);

pub fn name_of(districts: &Districts, district_id: DistrictId) -> DistrictName {
    DistrictName { district_id, name: districts.get(&district_id).and_then(|district| district.name.clone()) }
}

impl Tally {
    pub fn add_voters(&mut self, district: DistrictId, eligible: u64, marked: u64) {
        let tally = self.0.entry(district).or_default();
        tally.eligible += eligible;
        tally.marked += marked;
    }

    pub fn add_ballot(&mut self, district: DistrictId, choice: Choice) {
        let tally = self.0.entry(district).or_default();
        tally.ballots += 1;
        *tally.choices.entry(choice).or_default() += 1;
    }

    /// Checks each district, and returns the reporting units in district order with the pool last.
    pub fn into_units(self, districts: &Districts, parties: usize, minimum: u64) -> Result<Vec<Unit>, Mismatch> {
        let mut tallies: Vec<_> = self.0.into_iter().filter(|(_, t)| t.eligible + t.marked + t.ballots > 0).collect();
        tallies.sort_by_key(|(id, tally)| (tally.ballots, *id));
        if let Some((id, tally)) = tallies.iter().find(|(_, tally)| tally.marked != tally.ballots) {
            return Err(Mismatch { district: name_of(districts, *id), marked: tally.marked, ballots: tally.ballots });
        }

        // A pool below the minimum could be had by subtraction from the totals, so the next smallest district joins it.
        let mut pooled_ballots = 0;
        let joins = |(_, tally): &&(DistrictId, DistrictTally)| {
            let joins = tally.ballots < minimum || (1..minimum).contains(&pooled_ballots);
            pooled_ballots += tally.ballots;
            joins
        };
        let mut alone = tallies.split_off(tallies.iter().take_while(joins).count());
        alone.sort_by_key(|(id, _)| *id);
        tallies.sort_by_key(|(id, _)| *id);

        let groups = alone.into_iter().map(|district| vec![district]).chain((!tallies.is_empty()).then_some(tallies));
        Ok(groups.map(|group| unit(group, districts, parties)).collect())
    }
}

fn unit(group: Vec<(DistrictId, DistrictTally)>, districts: &Districts, parties: usize) -> Unit {
    let mut unit = Unit { votes: vec![0; parties], ..Unit::default() };
    let mut choices = BTreeMap::<Choice, u32>::new();
    for (id, tally) in group {
        unit.districts.push(name_of(districts, id));
        unit.eligible += tally.eligible;
        unit.ballots += tally.ballots;
        tally.choices.into_iter().for_each(|(choice, votes)| *choices.entry(choice).or_default() += votes);
    }
    unit.preferences.reserve_exact(choices.len());
    for (Choice { party, candidate }, votes) in choices {
        *usize::from(party).checked_sub(1).map_or(&mut unit.blank, |party| &mut unit.votes[party]) += u64::from(votes);
        unit.preferences.extend((candidate > 0).then_some((party, candidate, votes)));
    }
    unit
}
