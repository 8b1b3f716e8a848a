//! Getting codes to voters. Names and addresses come from the organiser's roll file, and codes from the server.

mod journal;
pub mod letters;
pub mod mail;
mod smtp;
pub mod template;

use super::{
    client::Client,
    import::{self, Roll, Rows},
    roll_file::{RollFile, Row, Source},
    terminal::{self, number},
};
use crate::{
    domain::{
        ids::{ElectionId, VoterId},
        text::inert_cell,
    },
    http::admin::ServerInfo,
    service::elections::AdminElection,
};
use anyhow::{Result, anyhow, ensure};
use std::{collections::HashSet, net::IpAddr, path::PathBuf};
use template::{Kind, Template};

#[derive(clap::Args)]
struct Audience {
    id: ElectionId,
    #[command(flatten)]
    source: Source,
    /// Your own wording; `votum template` prints one to start from
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Only this voter, even if they were written to before; once for each
    #[arg(long = "voter", value_name = "VOTER_ID")]
    voters: Vec<String>,
    /// Only the voters of this district
    #[arg(long, value_name = "DISTRICT_ID")]
    district: Option<u64>,
}

/// A checked roll and a checked template, for one election.
struct Delivery<'a> {
    client: &'a Client,
    audience: &'a Audience,
    election: AdminElection,
    server: ServerInfo,
    roll: RollFile,
    /// How many rows the audience has.
    size: u64,
    template: Template,
}

/// A voter who can still vote.
struct Recipient {
    row: Row,
    code: String,
}

impl<'a> Delivery<'a> {
    async fn new(client: &'a Client, audience: &'a Audience, kind: Kind) -> Result<Self> {
        let (election, server) = (client.election(audience.id).await?, client.server().await?);
        let roll = RollFile::open(&audience.source)?;
        let template =
            Template::load(kind, audience.template.as_deref(), &roll.columns(), &election, &server.public_url)?;
        let size = roll.check()?.voters;
        let mut delivery = Self { client, audience, election, server, roll, size, template };
        if !audience.voters.is_empty() || audience.district.is_some() {
            let size = delivery.rows()?.count();
            delivery.size = size as u64;
            let (file, named) = (audience.source.file.display(), delivery.named()?.len() as u64);
            ensure!(delivery.size >= named, "not every --voter is in {file}, or in that --district");
            ensure!(delivery.size > 0, "{file} has nobody in that --district");
        }
        if delivery.links_are_local() {
            let site = &delivery.server.public_url;
            eprintln!("warning: the links lead to {site}, which only this machine can open; set VOTUM_PUBLIC_URL");
        }
        Ok(delivery)
    }

    fn links_are_local(&self) -> bool {
        url::Url::parse(&self.server.public_url).is_ok_and(|url| url.host_str().is_some_and(is_loopback))
    }

    fn named(&self) -> Result<HashSet<VoterId<'a>>> {
        self.audience.voters.iter().map(|id| VoterId::parse(id).map_err(|cause| anyhow!("--voter: {cause}"))).collect()
    }

    fn rows(&self) -> Result<Rows<'_>> {
        let named = self.named()?;
        let wanted = move |row: &Row| {
            self.audience.district.is_none_or(|district| district == row.district.0)
                && (named.is_empty() || VoterId::parse(&row.voter_id).is_ok_and(|id| named.contains(&id)))
        };
        Ok(Box::new(self.roll.rows()?.filter(move |row| row.as_ref().map_or(true, &wanted))))
    }

    /// Asks the server about these rows now, and accounts for everyone who is left out.
    async fn recipients(&self, rows: Vec<Row>, report: &mut Report) -> Result<Vec<Recipient>> {
        let entries = import::look_up(self.client, self.audience.id, &rows).await?;
        let mut recipients = Vec::new();
        for (row, entry) in rows.into_iter().zip(entries) {
            match entry.map(|entry| (entry.voted, entry.code)) {
                None => report.fail(&row, self.roll.email(&row), "not on the server's roll; import this file first")?,
                Some((true, _)) => report.voted += 1,
                Some((false, None)) => report.revoked += 1,
                Some((false, Some(code))) => recipients.push(Recipient { row, code }),
            }
        }
        Ok(recipients)
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Lists the voters who were not reached, as CSV on standard output, and counts the rest.
#[derive(Default)]
struct Report {
    done: u64,
    voted: u64,
    revoked: u64,
    failed: u64,
    has_header: bool,
}

impl Report {
    fn list(&mut self, row: &Row, email: Option<&str>, problem: &str) -> Result<()> {
        let mut table = csv::Writer::from_writer(Vec::new());
        if !std::mem::replace(&mut self.has_header, true) {
            table.write_record(["line", "voter_id", "email", "problem"])?;
        }
        let [voter, email, problem] = [&row.voter_id, email.unwrap_or_default(), problem].map(template::one_line);
        table.serialize((row.line, inert_cell(&voter), inert_cell(&email), inert_cell(&problem)))?;
        match terminal::write(&table.into_inner()?) {
            // The work goes on without a reader, or `| head` would end a mailing as if it were complete.
            Err(error) if error.is::<terminal::ReaderGone>() => Ok(()),
            outcome => outcome,
        }
    }

    fn fail(&mut self, row: &Row, email: Option<&str>, problem: &str) -> Result<()> {
        self.failed += 1;
        self.list(row, email, problem)
    }

    fn summary(&self, done: &str, others: &[(&str, u64)]) -> String {
        let own = [("have voted", self.voted), ("revoked", self.revoked), ("failed", self.failed)];
        let rest = others.iter().chain(&own).filter(|(_, count)| *count > 0);
        rest.fold(format!("{done}: {}", number(self.done)), |text, (what, count)| {
            format!("{text}; {what}: {}", number(*count))
        })
    }

    fn into_result(self) -> Result<()> {
        ensure!(
            self.failed == 0,
            "{} of the voters cannot be reached; standard output lists them",
            number(self.failed)
        );
        Ok(())
    }
}
