//! Who is on each roll and who has voted, kept in memory and rebuilt from the tables at start.
//! Only the writer changes it, and only after a commit, so it never shows what a crash could undo.

use super::index::VoterIndex;
use crate::{
    domain::ids::{DistrictId, ElectionId, Partition, VoterKey},
    store::{Standing, Voter},
};
use foldhash::HashMap;
use rusqlite::{Connection, Row, types::ValueRef};
use std::ops::RangeInclusive;

pub type Rolls = parking_lot::RwLock<HashMap<ElectionId, Roll>>;

/// Set in a slot that holds the serial number of the voter's ballot, and not the number of their place.
const VOTED: u32 = 1 << 31;

pub struct Place {
    pub partition: Partition,
    pub eligible: u64,
    pub marked: u64,
}

pub enum Lookup {
    Waiting(Voter),
    /// The row with this id has the rest.
    Voted {
        ballot: i64,
        standing: Standing,
    },
}

pub struct Roll {
    pub number: i64,
    /// The serial numbers last used.
    pub last_voter: u32,
    pub last_ballot: u32,
    pub places: Vec<Place>,
    place_numbers: HashMap<Partition, u32>,
    pub index: VoterIndex,
    standings: HashMap<VoterKey, Standing>,
}

/// The ids of all of one roll's voters or ballots.
pub fn ids(roll: i64) -> RangeInclusive<i64> {
    id(roll, 1)..=id(roll, u32::MAX)
}

pub fn id(roll: i64, serial: u32) -> i64 {
    (roll << 32) + i64::from(serial)
}

#[expect(clippy::cast_possible_truncation, reason = "the serial number is the low half")]
fn serial(id: i64) -> u32 {
    id as u32
}

fn voter_column(row: &Row<'_>, column: usize) -> rusqlite::Result<VoterKey> {
    Ok(VoterKey(row.get::<_, i64>(column)?.cast_unsigned()))
}

pub fn district_column(row: &Row<'_>, column: usize) -> rusqlite::Result<DistrictId> {
    Ok(DistrictId(row.get::<_, i64>(column)?.cast_unsigned()))
}

/// Reads the district and, from the next column, the shard.
pub fn partition_columns(row: &Row<'_>, column: usize) -> rusqlite::Result<Partition> {
    Ok(Partition { district: district_column(row, column)?, shard: row.get(column + 1)? })
}

fn marked_voter(mark: &[u8; 8]) -> VoterKey {
    VoterKey(u64::from_le_bytes(*mark))
}

/// The values of the columns `voter`, `district` and `shard`.
pub fn columns(key: VoterKey, Partition { district, shard }: Partition) -> [ValueRef<'static>; 3] {
    [key.0.cast_signed(), district.0.cast_signed(), shard.into()].map(ValueRef::Integer)
}

impl Roll {
    pub fn new(number: i64) -> Self {
        Self {
            number,
            last_voter: 0,
            last_ballot: 0,
            places: Vec::new(),
            place_numbers: HashMap::default(),
            index: VoterIndex::default(),
            standings: HashMap::default(),
        }
    }

    pub fn lookup(&self, key: VoterKey) -> Option<Lookup> {
        let slot = self.index.get(key)?;
        let standing = self.standings.get(&key).copied().unwrap_or_default();
        Some(if slot & VOTED == 0 {
            Lookup::Waiting(Voter { standing, ..Voter::new(key, self.places[slot as usize].partition) })
        } else {
            Lookup::Voted { ballot: id(self.number, slot & !VOTED), standing }
        })
    }

    /// The guard of every write to a voter, in place of an ETag: they have not voted, and are as they were read.
    pub fn is_unchanged(&self, voter: &Voter) -> bool {
        matches!(self.lookup(voter.key), Some(Lookup::Waiting(current)) if current == *voter)
    }

    pub fn eligible(&self, partition: Partition) -> u64 {
        self.place_numbers.get(&partition).map_or(0, |&number| self.places[number as usize].eligible)
    }

    /// Counts one more voter in a partition, and returns the number of its place.
    fn join(&mut self, partition: Partition) -> u32 {
        let number = *self.place_numbers.entry(partition).or_insert_with(|| {
            self.places.push(Place { partition, eligible: 0, marked: 0 });
            u32::try_from(self.places.len() - 1).unwrap_or(!VOTED)
        });
        self.places[number as usize].eligible += 1;
        number
    }

    /// For a voter who is not on the roll.
    pub fn add_voter(&mut self, key: VoterKey, partition: Partition) {
        let place = self.join(partition);
        self.index.add(key, place);
    }

    /// Applies a row of `marks`. An unknown or marked voter is left for the count to find.
    pub fn mark(&mut self, first_ballot: i64, voters: &[[u8; 8]]) {
        for (ballot, key) in (serial(first_ballot)..).zip(voters.iter().map(marked_voter)) {
            if let Some(slot) = self.index.get_mut(key).filter(|slot| **slot & VOTED == 0) {
                self.places[std::mem::replace(slot, VOTED | ballot) as usize].marked += 1;
            }
            self.last_ballot = self.last_ballot.max(ballot);
        }
    }

    pub fn set_standing(&mut self, key: VoterKey, standing: Standing) {
        if let Some(slot) = self.index.get(key).filter(|slot| slot & VOTED == 0) {
            let before = self.standings.insert(key, standing).unwrap_or_default();
            let eligible = &mut self.places[slot as usize].eligible;
            *eligible = *eligible + u64::from(before.revoked) - u64::from(standing.revoked);
        }
    }

    fn load(database: &Connection, number: i64) -> rusqlite::Result<Self> {
        let range = ids(number).into_inner();
        let last = |table: &str| {
            let query = format!("SELECT max(id) FROM {table} WHERE id BETWEEN ? AND ?");
            database.prepare_cached(&query)?.query_row(range, |row| Ok(row.get::<_, Option<i64>>(0)?.map_or(0, serial)))
        };
        let (last_voter, last_ballot) = (last("voters")?, last("ballots")?);
        let mut roll = Self { last_voter, last_ballot, ..Self::new(number) };

        let mut voters =
            database.prepare_cached("SELECT voter, district, shard FROM voters WHERE id BETWEEN ? AND ?")?;
        let voters =
            voters.query_map(range, |row| Ok((voter_column(row, 0)?, roll.join(partition_columns(row, 1)?))))?;
        roll.index = VoterIndex::build(voters)?;

        let mut standings =
            database.prepare_cached("SELECT voter, generation, revoked FROM standings WHERE roll = ?")?;
        let mut rows = standings.query([number])?;
        while let Some(row) = rows.next()? {
            roll.set_standing(voter_column(row, 0)?, Standing { generation: row.get(1)?, revoked: row.get(2)? });
        }

        let mut marks = database.prepare_cached("SELECT id, voters FROM marks WHERE id BETWEEN ? AND ?")?;
        let mut rows = marks.query(range)?;
        while let Some(row) = rows.next()? {
            let voters = row.get_ref(1)?.as_blob()?.as_chunks().0;
            roll.index.warm(voters.iter().map(marked_voter));
            roll.mark(row.get(0)?, voters);
        }
        Ok(roll)
    }
}

pub fn load(database: &Connection) -> rusqlite::Result<Rolls> {
    let mut rolls = database.prepare("SELECT election, roll FROM rolls")?;
    let rolls = rolls.query_map([], |row| {
        Ok((ElectionId(uuid::Uuid::from_bytes(row.get(0)?)), Roll::load(database, row.get(1)?)?))
    })?;
    rolls.collect::<Result<_, _>>().map(Rolls::new)
}
