//! The parties and candidates on offer, and a voter's choice among them.

use super::ids::{CandidateId, PartyId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Party {
    pub party_id: PartyId,
    pub name: String,
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub candidate_id: CandidateId,
    pub name: String,
}

/// What a voter asks for. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Copy)]
pub enum Selection {
    Blank,
    Party(PartyId, Option<CandidateId>),
}

/// Positions on the ballot, from 1; 0 stands for none. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Choice {
    pub party: u16,
    pub candidate: u16,
}

impl Choice {
    pub const BLANK: Self = Self { party: 0, candidate: 0 };

    pub(super) fn to_bytes(self) -> [u8; 4] {
        let ([a, b], [c, d]) = (self.party.to_le_bytes(), self.candidate.to_le_bytes());
        [a, b, c, d]
    }

    pub(super) fn from_bytes([a, b, c, d]: [u8; 4]) -> Self {
        Self { party: u16::from_le_bytes([a, b]), candidate: u16::from_le_bytes([c, d]) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotOnBallot {
    Party,
    Candidate,
}

pub struct Ballot {
    parties: Vec<Party>,
    choices: foldhash::HashMap<(PartyId, Option<CandidateId>), Choice>,
}

impl Ballot {
    pub fn new(parties: Vec<Party>) -> Self {
        let mut choices = foldhash::HashMap::default();
        for (position, party) in (1..).zip(&parties) {
            let candidates = party.candidates.iter().map(|candidate| Some(candidate.candidate_id));
            for (candidate, id) in (0..).zip([None].into_iter().chain(candidates)) {
                choices.insert((party.party_id, id), Choice { party: position, candidate });
            }
        }
        Self { parties, choices }
    }

    pub fn parties(&self) -> &[Party] {
        &self.parties
    }

    pub fn choose(&self, selection: Selection) -> Result<Choice, NotOnBallot> {
        let Selection::Party(party, candidate) = selection else { return Ok(Choice::BLANK) };
        self.choices.get(&(party, candidate)).copied().ok_or_else(|| {
            if self.choices.contains_key(&(party, None)) { NotOnBallot::Candidate } else { NotOnBallot::Party }
        })
    }

    pub fn offers(&self, choice: Choice) -> bool {
        match usize::from(choice.party).checked_sub(1) {
            None => choice == Choice::BLANK,
            Some(party) => {
                self.parties.get(party).is_some_and(|party| party.candidates.len() >= choice.candidate.into())
            }
        }
    }
}
