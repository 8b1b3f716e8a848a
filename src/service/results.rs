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
use axum::body::Body;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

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

    /// `work` runs on a blocking thread.
    async fn with_figures<R: Send + 'static>(
        &self,
        election: &Election,
        work: impl FnOnce(Outcome, Vec<Party>, Vec<Unit>) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let (units, ballot) = (election.count()?.units, self.parties(election).await?);
        let (id, terms, lot) = (election.election_id, election.terms.clone(), election.lot.clone());
        let add_up =
            move |units: Vec<Unit>| work(Outcome::new(id, &terms, &ballot, &units, lot.as_deref())?, ballot, units);
        self.with_blob(id, units, add_up).await
    }

    pub async fn result_page(
        self: &Arc<Self>,
        audience: Audience,
        id: ElectionId,
        report: Report,
    ) -> Result<Arc<Rendered>> {
        let election = self.counted_for(audience, id).await?;
        let render = move |outcome, _, mut units: Vec<Unit>| match report {
            Report::Totals => Rendered::compressed(serde_json::to_vec(&outcome)?),
            Report::Districts => {
                units.iter_mut().for_each(|unit| unit.preferences = Vec::new());
                Rendered::compressed(serde_json::to_vec(&DistrictResults { units })?)
            }
            Report::Csv => Rendered::packed(|out| spreadsheet::result_csv(&outcome, &units, out)),
        };
        let page = match report {
            Report::Totals => Page::Result,
            Report::Districts => Page::Districts,
            Report::Csv => Page::Csv,
        };
        self.output.get(page, election.audit.hash, || self.with_figures(&election, render)).await
    }

    /// Records which of the tied parties won the lot. It is drawn once.
    pub async fn record_lot(&self, id: ElectionId, mut winners: Vec<PartyId>) -> Result<Election> {
        winners.sort();
        let before = self.election(id).await?;
        let after = Election { lot: Some(winners.clone()), ..before.clone() };
        let outcome = self.with_figures(&after, |outcome, _, _| Ok(outcome)).await?;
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

    /// The record up to its first receipt.
    async fn sign(&self, election: &Election) -> Result<Rendered> {
        let (election_id, terms, audit) =
            (election.election_id, election.terms.clone(), self.audit_log(election).await?);
        let (key, receipts_sha256) = (self.keys.record(election_id), election.count()?.receipts.sha256);
        let sign = move |result, ballot, units| {
            let format = record::FORMAT;
            let pieces =
                key.sign(&Record { format, election_id, terms, ballot, result, units, receipts_sha256, audit })?;
            Rendered::packed(|out| Ok(pieces.iter().try_for_each(|piece| out.write_all(piece))?))
        };
        self.with_figures(election, sign).await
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
        let head = self.output.get(Page::RecordHead, election.audit.hash, || self.sign(&election)).await?.plain();

        let service = self.clone();
        let lines = stream::iter(0..receipts.parts).then(move |part| {
            let (service, _held) = (service.clone(), &permit);
            async move {
                let read =
                    || async { Ok(record::receipt_lines(&service.blob_part(id, receipts, part).await?, part == 0)) };
                if audience == Audience::Admin || !service.store.is_shared() {
                    return read().await.map(Body::from);
                }
                // Cached, so that downloads by the public do not each cost request units.
                let render = || async { Rendered::uncompressed(read().await?) };
                Ok(service.output.get(Page::RecordReceipts(part), receipts.sha256, render).await?.plain())
            }
        });
        let bodies =
            stream::iter([Ok::<_, Error>(head)]).chain(lines).chain(stream::iter([Ok(Body::from(record::TAIL))]));
        Ok(bodies.map_ok(|body| body.into_data_stream().map_err(Error::internal)).try_flatten())
    }
}
