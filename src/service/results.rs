//! The result, the lot and the signed record. The admin has them once counted, and the public once published.

use super::{
    Error, Result, Service,
    fresh::Need,
    output::{Page, Rendered},
    spreadsheet,
};
use crate::domain::{
    ballot::Party,
    election::Election,
    ids::{ElectionId, PartyId},
    outcome::Outcome,
    record::{self, Record},
    tally::Unit,
};
use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use tokio::task::spawn_blocking;

/// Records being sent at once. Each holds about a megabyte.
pub(super) const DOWNLOADS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Admin,
    Public,
}

#[derive(Clone, Copy)]
pub enum Report {
    Totals,
    Districts,
    Csv,
}

/// Candidates' votes in each unit are in the CSV and the record.
#[derive(Serialize, Deserialize, utoipa::ToSchema)]
pub struct DistrictResults {
    pub units: Vec<Unit>,
}

impl Service {
    async fn counted_for(self: &Arc<Self>, audience: Audience, id: ElectionId) -> Result<Election> {
        match audience {
            Audience::Admin => self.election(id).await,
            Audience::Public => {
                let election = &self.public(id, Need::BestKnown).await?.election;
                election.published.then(|| election.clone()).ok_or(Error::NotPublished)
            }
        }
    }

    async fn figures(&self, election: &Election) -> Result<(Outcome, Vec<Party>, Vec<Unit>)> {
        let units: Vec<Unit> = self.read_blob(election.election_id, election.count()?.units).await?;
        let ballot = self.parties(election).await?;
        Ok((
            Outcome::new(election.election_id, &election.terms, &ballot, &units, election.lot.as_deref())?,
            ballot,
            units,
        ))
    }

    pub async fn result_page(
        self: &Arc<Self>,
        audience: Audience,
        id: ElectionId,
        report: Report,
    ) -> Result<Arc<Rendered>> {
        let election = self.counted_for(audience, id).await?;
        let render = || async {
            let (outcome, _, mut units) = self.figures(&election).await?;
            match report {
                Report::Totals => Rendered::json(outcome).await,
                Report::Districts => {
                    units.iter_mut().for_each(|unit| unit.preferences = Vec::new());
                    Rendered::json(DistrictResults { units }).await
                }
                Report::Csv => {
                    spawn_blocking(move || Rendered::compressed(spreadsheet::result_csv(&outcome, &units)?)).await?
                }
            }
        };
        let page = match report {
            Report::Totals => Page::Result,
            Report::Districts => Page::Districts,
            Report::Csv => Page::Csv,
        };
        self.output.get(page, election.audit.hash, render).await
    }

    /// Records which of the tied parties won the lot. It is drawn once.
    pub async fn record_lot(&self, id: ElectionId, mut winners: Vec<PartyId>) -> Result<Election> {
        winners.sort();
        let before = self.election(id).await?;
        let (outcome, ..) = self.figures(&Election { lot: Some(winners.clone()), ..before.clone() }).await?;
        let names: Vec<_> = winners.iter().map(|id| outcome.party_name(*id)).collect();
        let record = |election: &mut Election, _| match &election.lot {
            Some(drawn) if *drawn == winners => Ok(None),
            Some(_) => Err(Error::NotAllowed("another lot has been recorded, and a lot is drawn once".into())),
            None if election.count()?.units != before.count()?.units => {
                Err(Error::NotAllowed("the result has just changed".into()))
            }
            None => {
                election.lot = Some(winners.clone());
                Ok(Some(format!("won by {names:?}")))
            }
        };
        self.change(id, "lot", record).await
    }

    /// The record's bytes, in pieces of bounded size.
    pub async fn record(
        self: &Arc<Self>,
        audience: Audience,
        id: ElectionId,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        let election = self.counted_for(audience, id).await?;
        let receipts = election.count()?.receipts;
        let permit = self.downloads.clone().try_acquire_owned().ok();
        if permit.is_none() && audience == Audience::Public {
            return Err(Error::Unavailable("too many downloads".into()));
        }
        let sign = || async {
            let (result, ballot, units) = self.figures(&election).await?;
            let record = Record {
                format: record::FORMAT,
                election_id: id,
                terms: election.terms.clone(),
                ballot,
                result,
                units,
                receipts_sha256: receipts.sha256,
                audit: self.audit_log(&election).await?,
            };
            let key = self.keys.record(id);
            spawn_blocking(move || Rendered::uncompressed(key.sign(&record)?)).await?
        };
        let head = self.output.get(Page::RecordHead, election.audit.hash, sign).await?.plain.clone();

        let service = self.clone();
        let lines = stream::iter(0..receipts.parts).then(move |part| {
            let (service, _held) = (service.clone(), &permit);
            async move {
                let read =
                    || async { Ok(record::receipt_lines(&service.blob_part(id, receipts, part).await?, part == 0)) };
                if audience == Audience::Admin {
                    return read().await.map(Bytes::from);
                }
                // Cached, so that downloads by the public do not each cost the store.
                let render = || async { Rendered::uncompressed(read().await?) };
                Ok(service.output.get(Page::RecordReceipts(part), receipts.sha256, render).await?.plain.clone())
            }
        });
        Ok(stream::iter([Ok(head)]).chain(lines).chain(stream::iter([Ok(Bytes::from_static(record::TAIL))])))
    }
}
