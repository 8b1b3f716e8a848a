//! What an organiser does to an election.

use super::{Error, Result, Service, documents::write, listings::PublicElection};
use crate::{
    domain::{
        audit::AuditEntry,
        ballot::Party,
        definition::{Definition, Terms},
        demo,
        election::{Custody, Election, Phase, State},
        ids::{ElectionId, PartyId},
        seal::{PrivateKey, Sealer},
        text::Hex32,
        trustees::Trustees,
    },
    store::{Guard, Kind},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminElection {
    #[serde(flatten)]
    pub public: PublicElection,
    pub terms: Terms,
    pub trustees: Option<Trustees>,
    /// Whether an import has ever begun.
    pub has_roll: bool,
    pub counted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditLog {
    pub election_id: ElectionId,
    pub entries: Vec<AuditEntry>,
}

fn summary(terms: &Terms, parties: &[Party]) -> Result<String> {
    let digest = Hex32::sha256(&serde_json::to_vec(&(terms, parties))?);
    Ok(format!("{:?} with {} parties; SHA-256 of terms and ballot {digest}", terms.name, parties.len()))
}

impl Service {
    pub fn admin_view(&self, election: &Election) -> Result<AdminElection> {
        Ok(AdminElection {
            public: self.describe(election)?,
            terms: election.terms.clone(),
            trustees: election.trustees().cloned(),
            has_roll: election.districts.is_some(),
            counted: election.counted.is_some(),
        })
    }

    /// Drafts too, by name.
    pub async fn all_elections(&self) -> Result<Vec<AdminElection>> {
        let elections = self.stored_by_name().await?;
        elections.iter().filter(|election| !election.is_deleted()).map(|election| self.admin_view(election)).collect()
    }

    /// Of one election or of all, deleted ones too.
    pub async fn audit(&self, id: Option<ElectionId>) -> Result<Vec<AuditLog>> {
        let elections: Vec<Election> = self.documents(id, Kind::Election).await?;
        if id.is_some() && elections.is_empty() {
            return Err(Error::ElectionNotFound);
        }
        let mut logs = Vec::new();
        for election in &elections {
            logs.push(AuditLog { election_id: election.election_id, entries: self.audit_log(election).await? });
        }
        logs.sort_by_key(|log| log.entries.first().map(|entry| entry.at));
        Ok(logs)
    }

    /// Parties are written before the election that names them, and never change, so a ballot is never half updated.
    async fn write_parties(&self, id: ElectionId, parties: &[Party]) -> Result<Vec<PartyId>> {
        let size =
            |party: &Party| 300 + party.candidates.iter().map(|candidate| 80 + 2 * candidate.name.len()).sum::<usize>();
        let (mut writes, mut bytes) = (Vec::new(), 0);
        for party in parties {
            if writes.len() == 100 || (bytes > 0 && bytes + size(party) > 1 << 20) {
                self.store.write(id, std::mem::take(&mut writes)).await?;
                bytes = 0;
            }
            writes.push(write(Kind::Party, party.party_id, party, Guard::None)?);
            bytes += size(party);
        }
        self.store.write(id, writes).await?;
        Ok(parties.iter().map(|party| party.party_id).collect())
    }

    pub(super) async fn delete_parties(&self, id: ElectionId, parties: &[PartyId]) -> Result<()> {
        Ok(self.store.delete(id, Kind::Party, parties.iter().map(PartyId::to_string).collect()).await?)
    }

    /// Returns false if the id was taken in the meantime. A deleted election's audit log carries on.
    async fn insert(
        &self,
        id: ElectionId,
        definition: Definition,
        trustees: Option<Trustees>,
        deleted: Option<(Election, Guard)>,
    ) -> Result<bool> {
        definition.validate()?;
        let custody = match trustees {
            Some(trustees) => {
                trustees.validate()?;
                Sealer::new(id, trustees.public_key)
                    .map_err(|_| Error::Invalid("the trustees' key is not valid".into()))?;
                Custody::Trustees(trustees)
            }
            None => {
                let key = PrivateKey::generate();
                Custody::Server { public_key: key.public(), wrapped_key: self.keys.wrapping(id).wrap(&key)? }
            }
        };
        let parties = definition.parties_in(id.0);
        let mut detail = summary(&definition.terms, &parties)?;
        if let Custody::Trustees(Trustees { threshold, share_digests, .. }) = &custody {
            detail += &format!("; the count needs {threshold} of {} trustees", share_digests.len());
        }
        let mut election = Election::draft(id, definition.terms, self.write_parties(id, &parties).await?, custody);
        let guard = deleted.map_or(Guard::Absent, |(deleted, guard)| {
            election.audit = deleted.audit;
            guard
        });
        self.save(&mut election, guard, "create", &detail).await
    }

    pub async fn create(&self, definition: Definition, trustees: Option<Trustees>) -> Result<Election> {
        let id = ElectionId(Uuid::new_v4());
        self.insert(id, definition, trustees, None).await?;
        self.election(id).await
    }

    /// Creates the demo election unless it exists.
    pub async fn create_demo(&self) -> Result<Election> {
        match self.stored(demo::ID).await? {
            Some((election, _)) if election.state == State::Deleting => {
                return Err(Error::NotAllowed("the demo election is being deleted; run `votum seed --reset`".into()));
            }
            Some((election, _)) if election.state != State::Deleted => {}
            deleted => drop(self.insert(demo::ID, demo::definition(), None, deleted).await?),
        }
        self.election(demo::ID).await
    }

    pub async fn update(&self, id: ElectionId, definition: Definition) -> Result<Election> {
        definition.validate()?;
        let allowed = |election: &Election, now| {
            election.require(now, &[Phase::Draft], "change its ballot")?;
            let (old, new) = (&election.terms, &definition.terms);
            let rekeys = old.organiser != new.organiser || old.sign_in != new.sign_in;
            if id == demo::ID || (election.districts.is_some() && rekeys) {
                let cause = "cannot change the demo election, nor `organiser` or `sign_in` once a roll is imported";
                return Err(Error::NotAllowed(format!("{cause}; delete the draft and create it again")));
            }
            Ok(())
        };
        allowed(&self.election(id).await?, self.now())?;
        let parties = definition.parties_in(Uuid::new_v4());
        let (detail, new) = (summary(&definition.terms, &parties)?, self.write_parties(id, &parties).await?);
        let mut old = Vec::new();
        let update = |election: &mut Election, now| {
            allowed(election, now)?;
            election.terms = definition.terms.clone();
            old = std::mem::replace(&mut election.party_ids, new.clone());
            Ok::<_, Error>(Some(detail.clone()))
        };
        let election = self.change(id, "update", update).await?;
        self.delete_parties(id, &old).await?;
        Ok(election)
    }

    pub async fn open(&self, id: ElectionId) -> Result<Election> {
        if self.election(id).await?.terms.sign_in && self.options.sign_in.is_none() {
            let cause = "cannot open it: it has `sign_in = true`, and the server has no VOTUM_OIDC_ISSUER";
            return Err(Error::NotAllowed(cause.into()));
        }
        self.change(id, "open", Election::open).await
    }

    pub async fn close(&self, id: ElectionId) -> Result<Election> {
        self.change(id, "close", Election::close).await
    }

    pub async fn extend(&self, id: ElectionId, closes: Timestamp) -> Result<Election> {
        self.change(id, "extend", |election, now| election.extend(now, closes)).await
    }

    pub async fn cancel(&self, id: ElectionId) -> Result<Election> {
        self.change(id, "cancel", Election::cancel).await
    }

    pub async fn publish(&self, id: ElectionId) -> Result<Election> {
        self.change(id, "publish", |election, _| election.publish()).await
    }
}
