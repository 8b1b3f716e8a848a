//! `votum letters`: one HTML file that prints as a page for each voter.

use super::{
    Audience, Delivery, Recipient, Report,
    template::{Filled, Kind},
};
use crate::{
    cli::{
        client::{Client, link},
        files::{NewFile, refuse_existing},
        import,
        terminal::Progress,
    },
    domain::election::Phase,
};
use anyhow::{Context, Result, ensure};
use askama::Template;
use qrcode::{QrCode, render::svg};
use std::{io::Write, path::PathBuf};

#[derive(clap::Args)]
pub struct Letters {
    #[command(flatten)]
    audience: Audience,
    /// The HTML file to write; print it from a browser
    #[arg(long, value_name = "FILE", default_value = "letters.html")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Only the voters who have no e-mail address
    #[arg(long)]
    without_email: bool,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = "<article>
<address dir=\"auto\">{{ text.address }}</address>
<h1 dir=\"auto\">{{ text.subject }}</h1>
<p dir=\"auto\">{{ text.body }}</p>
<section><div>{{ site }}<code>{{ code }}</code></div>{{ qr|safe }}</section>
</article>"
)]
struct Page<'a> {
    text: Filled,
    site: &'a str,
    code: &'a str,
    qr: &'a str,
}

impl Letters {
    pub async fn run(self, client: &Client) -> Result<()> {
        self.audience.source.refuse_as_output(&self.out)?;
        refuse_existing(&self.out, self.force)?;
        let delivery = Delivery::new(client, &self.audience, Kind::Letter).await?;
        let status = delivery.election.public.status;
        // A draft's codes stay valid, and paper needs a head start.
        let ahead = matches!(status, Phase::Draft | Phase::Upcoming | Phase::Open);
        ensure!(ahead, "cannot write letters: the election is {}", status.name());

        let mut file = NewFile::private(&self.out, self.force)?;
        file.write_all(include_bytes!("letters-head.html"))?;
        let (mut rows, mut report, mut by_mail) = (delivery.rows()?, Report::default(), 0);
        let progress = Progress::new("Writing letters", Some(delivery.size));
        // Small chunks, because drawing QR codes is slow and Ctrl-C is heard only between them.
        while let Some(mut chunk) = import::take(&mut rows, delivery.server.roll_chunk.min(500))? {
            let read = chunk.len();
            chunk.retain(|row| !self.without_email || delivery.roll.email(row).is_none());
            by_mail += (read - chunk.len()) as u64;
            for recipient in delivery.recipients(chunk, &mut report).await? {
                writeln!(file, "{}", page(&delivery, &recipient)?)
                    .with_context(|| format!("cannot write {}", self.out.display()))?;
                report.done += 1;
            }
            progress.advance(read);
        }
        drop(progress);
        eprintln!("{}", report.summary("Letters", &[("have an e-mail address", by_mail)]));
        if report.done > 0 {
            file.finish()?;
            eprintln!("Print {} from a browser, then delete it: it holds the codes.", self.out.display());
        } else {
            eprintln!("Nobody needs a letter, so {} was not written.", self.out.display());
        }
        report.into_result()
    }
}

fn page(delivery: &Delivery<'_>, Recipient { row, code }: &Recipient) -> Result<String> {
    let site = &delivery.server.public_url;
    let image = QrCode::new(link(site, code))?.render::<svg::Color>().module_dimensions(1, 1).build();
    // HTML has no place for the XML declaration.
    let qr = &image[image.find("<svg").unwrap_or_default()..];
    Ok(Page { text: delivery.template.fill(row, code), site, code, qr }.render()?)
}
