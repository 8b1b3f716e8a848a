//! `votum audit`, `export`, `verify`, `backup` and `restore`.

use super::{
    client::Client,
    files::{NewFile, refuse_existing},
    results,
    settings::Common,
    terminal::{Format, Progress, number, say, say_json, table},
};
use crate::{
    domain::{ids::ElectionId, receipt::Receipt, text::Hex32, verify::verify},
    service::elections::AuditLog,
    store::sqlite::Folder,
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::{io::Write, path::PathBuf};

#[derive(Args)]
pub struct Audit {
    /// Without it, the logs of all elections, deleted ones too
    id: Option<ElectionId>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Audit {
    pub async fn run(self, client: &Client) -> Result<()> {
        let logs: Vec<AuditLog> =
            client.get(&self.id.map_or("/audit".to_owned(), |id| format!("/audit?election={id}"))).await?;
        if self.format == Format::Json {
            return say_json(&logs);
        }
        for AuditLog { election_id, entries } in logs {
            let head = entries.last().map(|entry| entry.hash).unwrap_or_default();
            let rows = entries
                .into_iter()
                .map(|entry| [entry.number.to_string(), format!("{:.0}", entry.at), entry.action, entry.detail]);
            say!(
                "Election {election_id}\n{}\nThe chain is whole, and ends in {head}.\n",
                table([">No.", "Time", "Action", "Detail"], rows)
            )?;
        }
        Ok(())
    }
}

#[derive(Args)]
struct Target {
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Target {
    async fn download(&self, client: &Client, path: &str, mut file: NewFile) -> Result<()> {
        let mut reply = client.call(reqwest::Method::GET, path).await?;
        let progress = Progress::new("Bytes written", reply.content_length());
        while let Some(chunk) = reply.chunk().await.context("the download broke off")? {
            file.write_all(&chunk).with_context(|| format!("cannot write {}", self.file.display()))?;
            progress.advance(chunk.len());
        }
        file.finish()
    }
}

#[derive(Args)]
pub struct Export {
    id: ElectionId,
    #[command(flatten)]
    target: Target,
}

impl Export {
    pub async fn run(self, client: &Client) -> Result<()> {
        let Target { file, force } = &self.target;
        self.target.download(client, &format!("/election/{}/record", self.id), NewFile::public(file, *force)?).await?;
        let key = client.election(self.id).await?.public.record_key;
        eprintln!("Wrote {0}. Anyone can check it: votum verify {0} --key {key}", file.display());
        Ok(())
    }
}

#[derive(Args)]
pub struct Verify {
    file: PathBuf,
    /// The election's record key, as it was published before voting
    #[arg(long)]
    key: Hex32,
    /// Also look for this receipt, and fail if it is missing
    #[arg(long)]
    receipt: Option<Receipt>,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let file = std::fs::File::open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let verified =
            verify(file, self.key, self.receipt).with_context(|| format!("{} is not valid", self.file.display()))?;
        let record = &verified.record;
        results::summary(&record.result)?;
        let (receipts, entries) = (number(record.result.ballots), record.audit.len());
        say!(
            "\nThe record is valid: its signature, totals, seats, {receipts} receipts and {entries} audit entries agree."
        )?;
        self.receipt.iter().try_for_each(|receipt| {
            ensure!(verified.holds_receipt, "the receipt {receipt} is not in the record");
            say!("The ballot with the receipt {receipt} was counted.")
        })
    }
}

#[derive(Args)]
pub struct Backup {
    #[command(flatten)]
    target: Target,
}

impl Backup {
    pub async fn run(self, client: &Client) -> Result<()> {
        let Target { file, force } = &self.target;
        refuse_existing(file, *force)?;
        self.target.download(client, "/backup", NewFile::private(file, *force)?).await?;
        eprintln!("Wrote {}. Restoring it needs the server's secret, which it does not hold.", file.display());
        Ok(())
    }
}

#[derive(Args)]
pub struct Restore {
    file: PathBuf,
}

impl Restore {
    pub fn run(self, common: &Common) -> Result<()> {
        let restored = Folder::lock(&common.data).and_then(|folder| folder.restore(&self.file));
        restored.with_context(|| format!("cannot restore {}", self.file.display()))?;
        eprintln!(
            "Restored into {}. Start the server with the secret that the backup was made under.",
            common.data.display()
        );
        Ok(())
    }
}
