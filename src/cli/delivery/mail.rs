//! `votum invite` and `votum remind`

use super::{
    Audience, Delivery, Recipient, Report,
    journal::{Journal, Mark, Marks},
    smtp::{self, Failure, Mailer},
    template::Kind,
};
use crate::{
    cli::{
        client::Client,
        import,
        roll_file::Row,
        terminal::{Progress, say},
    },
    domain::election::Phase,
};
use anyhow::{Result, bail, ensure};
use futures::{StreamExt, future, stream};
use lettre::Address;
use std::{cell::OnceCell, path::PathBuf};

/// So that a preview can be passed around.
const SAMPLE_CODE: &str = "XXXX-XXXX-XXXX-XXXX-XXXX-XXXX";
/// How old, at the full rate, the knowledge that a recipient has not voted may be.
const FRESH_SECONDS: u32 = 5;

#[derive(clap::Args)]
pub struct Mailing {
    #[command(flatten)]
    audience: Audience,
    /// Show the first mail and the counts, and send nothing
    #[arg(long, visible_alias = "dry-run")]
    preview: bool,
    /// Where to note what was sent. Unset: ELECTION_ID.journal, beside the roll
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    #[command(flatten)]
    smtp: smtp::Settings,
}

#[derive(clap::Args)]
pub struct Remind {
    /// Each voter gets one reminder in a round; pass 2 for a second one
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    round: u32,
    #[command(flatten)]
    mailing: Mailing,
}

impl Remind {
    pub async fn run(self, client: &Client) -> Result<()> {
        self.mailing.run(client, Kind::Reminder, self.round).await
    }
}

impl Mailing {
    pub async fn invite(self, client: &Client) -> Result<()> {
        self.run(client, Kind::Invitation, 0).await
    }

    async fn run(&self, client: &Client, kind: Kind, round: u32) -> Result<()> {
        let Audience { id, source, voters, .. } = &self.audience;
        let delivery = Delivery::new(client, &self.audience, kind).await?;
        let path = self.journal.clone().unwrap_or_else(|| source.file.with_file_name(format!("{id}.journal")));
        let (mut outbox, sent) = if self.preview {
            (None, Journal::read(&path, *id)?)
        } else {
            require_phase(kind, delivery.election.public.status)?;
            let mailer = self.smtp.connect(delivery.links_are_local()).await?;
            let (journal, sent) = Journal::open(&path, *id)?;
            (Some(Outbox { mailer, journal }), sent)
        };
        let sent = if voters.is_empty() { sent } else { Marks::default() };
        let mut run = Run {
            settings: &self.smtp,
            delivery: &delivery,
            kind,
            round,
            sent,
            report: Report::default(),
            before: 0,
            no_address: 0,
        };
        let outcome = run.all(outbox.as_mut()).await;

        let Run { report, before, no_address, .. } = run;
        let others = [("mailed before", before), ("without an address", no_address)];
        eprintln!("{}", report.summary(if self.preview { "To send" } else { "Sent" }, &others));
        outcome?;
        ensure!(no_address < delivery.size, "none of these voters has an e-mail address; see --email-column");
        if no_address > 0 {
            eprintln!("`votum letters --without-email` writes to those without an address.");
        }
        if kind == Kind::Reminder && before > 0 && report.done == 0 {
            eprintln!("For another reminder, pass --round {}.", round.saturating_add(1));
        }
        report.into_result()
    }
}

fn require_phase(kind: Kind, phase: Phase) -> Result<()> {
    match phase {
        Phase::Open => Ok(()),
        Phase::Upcoming if kind == Kind::Invitation => Ok(()),
        Phase::Draft => bail!("the election is still a draft, so its links do not work; run `votum election open`"),
        _ => bail!("cannot mail the voters: the election is {}", phase.name()),
    }
}

struct Outbox {
    mailer: Mailer,
    journal: Journal,
}

/// A mail that is due.
struct Mail {
    recipient: Recipient,
    to: Address,
    mark: Mark,
}

struct Run<'a> {
    settings: &'a smtp::Settings,
    delivery: &'a Delivery<'a>,
    kind: Kind,
    round: u32,
    sent: Marks,
    report: Report,
    before: u64,
    no_address: u64,
}

impl Run<'_> {
    /// Without an outbox, it previews.
    async fn all(&mut self, mut outbox: Option<&mut Outbox>) -> Result<()> {
        let delivery = self.delivery;
        let (mut rows, mut first) = (delivery.rows()?, None);
        let progress = Progress::new("Going through the roll", Some(delivery.size));
        let batch = (self.settings.smtp_rate * FRESH_SECONDS / 60).max(self.settings.smtp_connections.into());
        while let Some(chunk) = import::take(&mut rows, delivery.server.roll_chunk)? {
            let read = chunk.len();
            let due = self.due(chunk).await?;
            progress.advance(read - due.len());
            let Some(outbox) = &mut outbox else {
                self.report.done += due.len() as u64;
                first = first.or(due.into_iter().next());
                continue;
            };
            // A chunk can take hours to send. Meanwhile people vote, codes change and the election may end.
            let mut due = due.into_iter().map(|mail| mail.recipient.row).peekable();
            while due.peek().is_some() {
                require_phase(self.kind, delivery.client.election(delivery.audience.id).await?.public.status)?;
                let rows: Vec<_> = due.by_ref().take(batch as usize).collect();
                let size = rows.len();
                let mails = self.due(rows).await?;
                self.send(outbox, mails).await?;
                progress.advance(size);
            }
        }
        drop(progress);
        first.map_or(Ok(()), |mail| self.show(&mail))
    }

    async fn due(&mut self, rows: Vec<Row>) -> Result<Vec<Mail>> {
        let mut due = Vec::new();
        for recipient in self.delivery.recipients(rows, &mut self.report).await? {
            let Some(address) = self.delivery.roll.email(&recipient.row) else {
                self.no_address += 1;
                self.report.list(&recipient.row, None, "no e-mail address")?;
                continue;
            };
            let Some(to) = parse_address(address) else {
                self.report.fail(&recipient.row, Some(address), "not one valid e-mail address")?;
                continue;
            };
            let mark = Mark::new(self.round, &recipient.code, to.as_ref());
            if self.sent.contains(&mark) {
                self.before += 1;
            } else {
                due.push(Mail { recipient, to, mark });
            }
        }
        Ok(due)
    }

    async fn send(&mut self, Outbox { mailer, journal }: &mut Outbox, mails: Vec<Mail>) -> Result<()> {
        let (template, mailer, broken) = (&self.delivery.template, &*mailer, OnceCell::new());
        let send = |mail: Mail| async move {
            let outcome = mailer.send(mail.to.clone(), template.fill(&mail.recipient.row, &mail.recipient.code)).await;
            (mail, outcome)
        };
        // Once the server fails no mail is begun, but those on their way are still awaited and noted.
        let mut outcomes = stream::iter(mails)
            .take_while(|_| future::ready(broken.get().is_none()))
            .map(send)
            .buffer_unordered(self.settings.smtp_connections.into());
        while let Some((Mail { recipient, to, mark }, outcome)) = outcomes.next().await {
            match outcome {
                Ok(()) => {
                    self.report.done += 1;
                    journal.add(mark)?;
                }
                Err(Failure::Mail(cause)) => self.report.fail(&recipient.row, Some(to.as_ref()), &cause)?,
                Err(Failure::Server(cause)) => {
                    self.report.fail(&recipient.row, Some(to.as_ref()), &cause)?;
                    broken.get_or_init(|| cause);
                }
            }
        }
        journal.sync()?;
        broken.get().map_or(Ok(()), |cause| bail!("the mail server failed: {cause}; run this again to resume"))
    }

    fn show(&self, Mail { recipient, to, .. }: &Mail) -> Result<()> {
        let text = self.delivery.template.fill(&recipient.row, SAMPLE_CODE);
        self.settings.mail_from.iter().try_for_each(|from| say!("From: {from}"))?;
        say!("To: {to}\nSubject: {}\n\n{}", text.subject, text.body)
    }
}

/// Also takes `Name <address>` and `mailto:address`, as address books and spreadsheets write them.
fn parse_address(cell: &str) -> Option<Address> {
    let cell = cell.strip_prefix("mailto:").unwrap_or(cell);
    let named = cell.strip_suffix('>').and_then(|cell| cell.split_once('<')).filter(|(name, _)| !name.contains('@'));
    named.map_or(cell, |(_, address)| address).parse().ok()
}
