//! A voter's document on its way from a read to the guarded write that replaces it.

use super::container::if_match;
use crate::{
    domain::{
        ids::{Partition, VoterKey},
        receipt::Receipt,
    },
    store::{Result, Standing, StoreError, Voter},
};
use azure_data_cosmos::TransactionalBatch;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value};

/// The usual members are named, because those in `others` cost several times as much to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VoterDocument {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    pub partition_key: String,
    voter_id: Value,
    pub voted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revoked: Option<bool>,
    #[serde(rename = "_etag", skip_serializing)]
    etag: String,
    #[serde(rename = "_rid", skip_serializing, default)]
    _rid: IgnoredAny,
    #[serde(rename = "_self", skip_serializing, default)]
    _self: IgnoredAny,
    #[serde(rename = "_ts", skip_serializing, default)]
    _ts: IgnoredAny,
    #[serde(rename = "_attachments", skip_serializing, default)]
    _attachments: IgnoredAny,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl VoterDocument {
    pub fn into_voter(self, key: VoterKey, partition: Partition) -> Result<Voter> {
        if self.voted != self.receipt.is_some() {
            return Err(StoreError::failed("a voter's mark and receipt disagree"));
        }
        let standing = Standing { generation: self.generation.unwrap_or(0), revoked: self.revoked.unwrap_or(false) };
        Ok(Voter { key, partition, standing, receipt: self.receipt, document: Some(Box::new(self)) })
    }

    /// The document of a voter who has not voted, with every member but Cosmos DB's own.
    pub fn to_change(voter: Voter) -> Result<Box<Self>> {
        let mut document = voter.document.filter(|document| !document.voted).ok_or(StoreError::Conflict)?;
        document.others.retain(|name, _| !name.starts_with('_'));
        Ok(document)
    }

    /// The batch then fails unless the voter is still as they were read.
    pub fn replace_in(&self, batch: TransactionalBatch) -> Result<TransactionalBatch> {
        Ok(batch.replace_item(self.id.clone(), self, if_match(&self.etag))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{domain::ids::DistrictId, store::cosmos::shapes};
    use serde_json::json;

    #[test]
    fn a_change_keeps_unknown_members_and_drops_the_system_ones() {
        let (key, partition) = (VoterKey(7), Partition { district: DistrictId(1), shard: 0 });
        let mut kept = shapes::new_voter("e/1", key);
        kept["note"] = json!({"from": ["elsewhere"]});
        let mut read = kept.clone();
        for name in ["_etag", "_rid", "_self", "_ts", "_attachments", "_lsn"] {
            read[name] = json!("1");
        }
        let voter = VoterDocument::deserialize(read).unwrap().into_voter(key, partition).unwrap();
        assert_eq!(json!(VoterDocument::to_change(voter).unwrap()), kept);
    }
}
