//! The signed election record, and its offline check.
//!
//! The file is one JSON object: `{"signature": …, "record": {…}, "receipts": […]}`. The Ed25519 signature covers the
//! exact bytes of `record`, which holds the digest of the receipts, so that these can be streamed.

use super::{
    audit::{AuditEntry, Head},
    ballot::Party,
    definition::Terms,
    ids::ElectionId,
    outcome::{Outcome, OutcomeError},
    receipt::Receipt,
    seal::SealError,
    tally::Unit,
    text::{Base64, Hex32},
};
use aws_lc_rs::{
    digest,
    signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey},
};
use serde::{Deserialize, Serialize, de};
use serde_json::value::RawValue;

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

#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("it is not a whole election record: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("the signature does not match the key: the record was altered, or the key is another election's")]
    Signature,
    #[error("it has format {0}, which needs a newer votum")]
    Format(u32),
    #[error(transparent)]
    Figures(#[from] OutcomeError),
    #[error("its result is not what its reporting units add up to")]
    Result,
    #[error("its receipts are not the signed ones, one for each ballot")]
    Receipts,
    #[error("its audit log breaks at entry {0}")]
    Audit(u32),
}

pub struct Verified {
    pub record: Record,
    pub holds_receipt: bool,
}

/// Checks a record against the published key, and looks for one receipt on the way.
pub fn verify(file: impl std::io::Read, key: Hex32, wanted: Option<Receipt>) -> Result<Verified, Invalid> {
    #[derive(Deserialize)]
    struct Stamp {
        format: u32,
    }

    let mut reader = serde_json::Deserializer::from_reader(std::io::BufReader::with_capacity(1 << 16, file));
    let mut receipts =
        Receipts { wanted, found: false, count: 0, sorted: true, digest: digest::Context::new(&digest::SHA256) };
    let (signature, signed) = de::Deserializer::deserialize_map(&mut reader, File(&mut receipts))?;
    reader.end()?;
    UnparsedPublicKey::new(&ED25519, key.0)
        .verify(signed.get().as_bytes(), &signature.0)
        .map_err(|_| Invalid::Signature)?;

    let Stamp { format } = serde_json::from_str(signed.get())?;
    if format > FORMAT {
        return Err(Invalid::Format(format));
    }
    let record: Record = serde_json::from_str(signed.get())?;
    let lot = record.result.lot.as_ref().map(|lot| lot.party_ids.as_slice());
    if Outcome::new(record.election_id, &record.terms, &record.ballot, &record.units, lot)? != record.result {
        return Err(Invalid::Result);
    }
    let Receipts { found, count, sorted, digest, .. } = receipts;
    if !sorted || count != record.result.ballots || Hex32::from(digest.finish()) != record.receipts_sha256 {
        return Err(Invalid::Receipts);
    }
    Head::of(record.election_id, &record.audit).map_err(Invalid::Audit)?;
    Ok(Verified { record, holds_receipt: found })
}

/// Reads the file's three members in their fixed order.
struct File<'a>(&'a mut Receipts);

impl<'de> de::Visitor<'de> for File<'_> {
    type Value = (Base64, Box<RawValue>);

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an election record")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let expect = |map: &mut A, name: &'static str| match map.next_key::<String>()? {
            Some(key) if key == name => Ok(()),
            _ => Err(de::Error::missing_field(name)),
        };
        expect(&mut map, "signature")?;
        let signature = map.next_value()?;
        expect(&mut map, "record")?;
        let record = map.next_value()?;
        expect(&mut map, "receipts")?;
        map.next_value_seed(self.0)?;
        Ok((signature, record))
    }
}

/// Checks the receipts as they stream past, since there may be tens of millions.
struct Receipts {
    wanted: Option<Receipt>,
    found: bool,
    count: u64,
    sorted: bool,
    digest: digest::Context,
}

impl<'de> de::DeserializeSeed<'de> for &mut Receipts {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> de::Visitor<'de> for &mut Receipts {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of receipts")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut previous = None;
        while let Some(receipt) = list.next_element::<Receipt>()? {
            self.sorted &= previous.replace(receipt) < Some(receipt);
            self.found |= self.wanted == Some(receipt);
            self.count += 1;
            self.digest.update(&receipt.0);
        }
        Ok(())
    }
}
