//! The signed election record.
//!
//! The file is one JSON object: `{"signature": …, "record": {…}, "receipts": […]}`. The Ed25519 signature covers the
//! exact bytes of `record`, which holds the digest of the receipts, so that these can be streamed.

use super::{
    audit::AuditEntry, ballot::Party, definition::Terms, ids::ElectionId, outcome::Outcome, receipt::Receipt,
    seal::SealError, tally::Unit, text::Hex32,
};
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;
/// What follows the last receipt.
pub const TAIL: &[u8] = b"\n]}\n";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub format: u32,
    pub election_id: ElectionId,
    pub terms: Terms,
    pub ballot: Vec<Party>,
    pub result: Outcome,
    pub units: Vec<Unit>,
    /// Of the sorted receipts, 16 bytes each.
    pub receipts_sha256: Hex32,
    pub audit: Vec<AuditEntry>,
}

/// Signs the record of one election. Its public half is listed with the election before voting starts.
pub struct RecordKey([u8; 32]);

impl RecordKey {
    pub(super) fn new(seed: [u8; 32]) -> Self {
        Self(seed)
    }

    fn pair(&self) -> Result<Ed25519KeyPair, SealError> {
        Ed25519KeyPair::from_seed_unchecked(&self.0).map_err(|_| SealError)
    }

    pub fn public(&self) -> Result<Hex32, SealError> {
        self.pair()?.public_key().as_ref().try_into().map(Hex32).map_err(|_| SealError)
    }

    /// The file up to its first receipt, in pieces.
    pub fn sign(&self, record: &Record) -> Result<[Vec<u8>; 3], SealError> {
        let record = serde_json::to_vec(record).map_err(|_| SealError)?;
        let signature = data_encoding::BASE64.encode(self.pair()?.sign(&record).as_ref());
        Ok([format!("{{\"signature\":\"{signature}\",\n\"record\":").into(), record, b",\n\"receipts\":[".into()])
    }
}

/// The lines of the file for a run of receipts, 16 bytes each.
pub fn receipt_lines(receipts: &[u8], first_run: bool) -> Vec<u8> {
    let mut lines = Vec::with_capacity(receipts.len() * 2);
    for (position, receipt) in receipts.as_chunks().0.iter().enumerate() {
        lines.extend_from_slice(if first_run && position == 0 { b"\n\"" } else { b",\n\"" });
        lines.extend_from_slice(&Receipt(*receipt).ascii());
        lines.push(b'"');
    }
    lines
}
