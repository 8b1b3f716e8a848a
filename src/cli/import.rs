//! Sending a checked roll to the server in bounded chunks, and writing the codes that come back.

use super::{
    client::{Client, link},
    files::NewFile,
    roll_file::{Faults, Row, Survey},
    terminal::Progress,
};
use crate::{
    domain::{ids::ElectionId, text::inert_cell},
    http::admin::ServerInfo,
    service::enrolling::{NewDistrict, NewVoter, RollEntry},
};
use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use std::path::PathBuf;
use tokio::task::JoinHandle;

/// Rows held at once. They are sent in district order, so that Cosmos DB gets full batches.
const WINDOW: usize = 100_000;

pub type Rows<'a> = Box<dyn Iterator<Item = Result<Row>> + 'a>;

/// Voters that can be read more than once, in the same order.
pub trait Roll {
    /// The names of each row's cells.
    fn columns(&self) -> Vec<String>;
    fn rows(&self) -> Result<Rows<'_>>;
}

/// The next `size` rows, or `None` at the end.
pub fn take(rows: &mut Rows<'_>, size: usize) -> Result<Option<Vec<Row>>> {
    Ok(Some(rows.take(size).collect::<Result<Vec<_>>>()?).filter(|rows| !rows.is_empty()))
}

/// What the server knows of each row's voter, with their current code.
pub async fn look_up(client: &Client, id: ElectionId, rows: &[Row]) -> Result<Vec<Option<RollEntry>>> {
    let ids: Vec<_> = rows.iter().map(|row| &row.voter_id).collect();
    client.post(&format!("/election/{id}/roll/lookup"), &ids).await
}

pub struct Import<'a> {
    client: &'a Client,
    id: ElectionId,
    roll: &'a dyn Roll,
    server: ServerInfo,
    /// Its districts count only the voters who are not on the server's roll yet.
    pub survey: Survey,
    pub known: u64,
    pub revoked: u64,
}

impl<'a> Import<'a> {
    /// Compares the roll with the server's, and writes nothing.
    pub async fn plan(client: &'a Client, id: ElectionId, roll: &'a dyn Roll, survey: Survey) -> Result<Self> {
        let mut import = Self { client, id, roll, server: client.server().await?, survey, known: 0, revoked: 0 };
        if !client.election(id).await?.has_roll {
            return Ok(import);
        }
        let (mut rows, mut faults) = (roll.rows()?, Faults::default());
        let progress = Progress::new("Comparing with the roll", Some(import.survey.voters));
        while let Some(chunk) = take(&mut rows, import.server.roll_chunk)? {
            for (row, entry) in chunk.iter().zip(look_up(client, id, &chunk).await?) {
                let Some(RollEntry { district_id, code, .. }) = entry else { continue };
                if district_id != row.district {
                    let (voter, district) = (&row.voter_id, row.district);
                    faults.add(
                        row.line,
                        format!("voter {voter} is already on the roll in district {district_id}, not {district}"),
                    );
                }
                import.known += 1;
                import.revoked += u64::from(code.is_none());
                import
                    .survey
                    .districts
                    .entry(row.district)
                    .and_modify(|district| district.voters = district.voters.saturating_sub(1));
            }
            progress.advance(chunk.len());
        }
        drop(progress);
        faults.into_result().map(|()| import)
    }

    /// `codes` is a path, and whether a different file there may be replaced.
    pub async fn run(&self, codes: Option<(PathBuf, bool)>) -> Result<()> {
        let mut file =
            codes.map(|(path, force)| NewFile::private(&path, force)).transpose()?.map(csv::Writer::from_writer);
        if let Some(file) = &mut file {
            file.write_record(
                self.roll
                    .columns()
                    .iter()
                    .map(String::as_str)
                    .chain(["code", "link"])
                    .map(|name| inert_cell(name).into_owned()),
            )?;
        }
        let districts = self.survey.districts.iter();
        let districts: Vec<_> = districts
            .map(|(&district_id, one)| NewDistrict { district_id, name: one.name.clone(), new_voters: one.voters })
            .collect();
        self.client
            .send(reqwest::Method::POST, &format!("/election/{}/roll/districts", self.id), Some(&districts))
            .await?;

        let (mut rows, mut sent) = (self.roll.rows()?, None::<JoinHandle<Result<_>>>);
        let progress = Progress::new("Adding voters", Some(self.survey.voters));
        loop {
            // While the server works on one window, the next is read and the one before is written.
            let next = take(&mut rows, WINDOW)?;
            let done = match sent.take() {
                Some(task) => Some(task.await??),
                None => None,
            };
            sent = next.map(|window| {
                tokio::spawn(enrol(self.client.clone(), self.id, self.server.roll_chunk, window, progress.clone()))
            });
            if let (Some(file), Some(done)) = (&mut file, done) {
                self.write_codes(file, done)?;
            }
            if sent.is_none() {
                break;
            }
        }
        file.map_or(Ok(()), |file| file.into_inner().map_err(csv::IntoInnerError::into_error)?.finish())
    }

    fn write_codes(
        &self,
        file: &mut csv::Writer<NewFile>,
        (rows, codes): (Vec<Row>, Vec<Option<String>>),
    ) -> Result<()> {
        for (row, code) in rows.iter().zip(codes) {
            row.cells.iter().try_for_each(|cell| file.write_field(inert_cell(cell).as_bytes()))?;
            let link = code.as_ref().map(|code| link(&self.server.public_url, code));
            file.write_record([code.unwrap_or_default(), link.unwrap_or_default()])
                .context("cannot write the codes file")?;
        }
        Ok(())
    }
}

/// Returns the rows with their codes.
async fn enrol(
    client: Client,
    id: ElectionId,
    chunk: usize,
    rows: Vec<Row>,
    progress: Progress,
) -> Result<(Vec<Row>, Vec<Option<String>>)> {
    let mut order: Vec<_> = rows.iter().map(|row| row.district).zip(0..rows.len()).collect();
    order.sort_unstable();
    let send = |start: usize| {
        let voter = |&(district_id, row): &(_, usize)| NewVoter { voter_id: rows[row].voter_id.clone(), district_id };
        let (voters, client, progress): (Vec<_>, _, _) =
            (order[start..].iter().take(chunk).map(voter).collect(), &client, &progress);
        async move {
            let entries: Vec<RollEntry> = client.post(&format!("/election/{id}/roll"), &voters).await?;
            ensure!(entries.len() == voters.len(), "the server did not answer for every voter");
            progress.advance(voters.len());
            Ok(entries)
        }
    };
    let entries: Vec<Vec<_>> = stream::iter((0..rows.len()).step_by(chunk)).map(send).buffered(2).try_collect().await?;
    let mut codes = vec![None; rows.len()];
    order.iter().zip(entries.into_iter().flatten()).for_each(|(&(_, row), entry)| codes[row] = entry.code);
    Ok((rows, codes))
}
