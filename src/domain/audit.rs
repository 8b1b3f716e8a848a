//! The hash-chained log of admin actions on one election.

use super::{ids::ElectionId, text::Hex32};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The end of the chain. The election keeps it, so that cutting entries off the end is noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Head {
    pub entries: u32,
    pub hash: Hex32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub number: u32,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub action: String,
    pub detail: String,
    /// SHA-256 of the JSON array [previous hash, election id, number, at, action, detail].
    pub hash: Hex32,
}

impl Head {
    pub fn append(&mut self, election: ElectionId, at: Timestamp, action: &str, detail: &str) -> AuditEntry {
        let number = self.entries + 1;
        let hash =
            Hex32::sha256(serde_json::json!([self.hash, election, number, at, action, detail]).to_string().as_bytes());
        *self = Self { entries: number, hash };
        AuditEntry { number, at, action: action.to_owned(), detail: detail.to_owned(), hash }
    }

    /// Follows the chain to its end, or gives the number of the first entry that breaks it.
    pub fn of(election: ElectionId, log: &[AuditEntry]) -> Result<Self, u32> {
        let mut head = Self::default();
        for entry in log {
            if head.append(election, entry.at, &entry.action, &entry.detail) != *entry {
                return Err(head.entries);
            }
        }
        Ok(head)
    }
}
