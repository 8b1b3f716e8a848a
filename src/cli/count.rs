//! `votum count`

use super::{
    client::{Client, problem},
    election::read_share,
    terminal::{Progress, number},
};
use crate::{
    domain::ids::ElectionId,
    http::admin::Shares,
    service::counting::{CountState, CountStatus},
};
use anyhow::{Result, anyhow, bail};
use std::{path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Count {
    id: ElectionId,
    /// A trustee's share file; once for each trustee
    #[arg(long = "share", value_name = "FILE")]
    shares: Vec<PathBuf>,
}

impl Count {
    pub async fn run(self, client: &Client) -> Result<()> {
        let path = format!("/election/{}/count", self.id);
        let shares = Shares { shares: self.shares.iter().map(|file| read_share(file)).collect::<Result<_>>()? };
        let start = async || {
            client.post::<CountStatus>(&path, &shares).await.map_err(|error| {
                match problem(&error).and_then(|problem| self.shares.get(problem.share?.checked_sub(1)?)) {
                    Some(file) => anyhow!("{} is not a share of this election", file.display()),
                    None => error,
                }
            })
        };
        let (mut status, progress, mut pause) =
            (start().await?, Progress::new("Counting", None), Duration::from_millis(5));
        loop {
            match status.state {
                CountState::Done => break,
                CountState::Failed => bail!(status.error.unwrap_or_default()),
                CountState::Interrupted => status = start().await?,
                CountState::Waiting => progress.label("Waiting for votes still on their way"),
                CountState::Counting => progress.label("Counting"),
            }
            progress.set(status.ballots);
            tokio::time::sleep(pause).await;
            pause = pause.mul_f32(1.3).min(Duration::from_millis(250));
            status = client.get(&path).await?;
        }
        drop(progress);
        eprintln!("Counted {} ballots. The result is private until `votum election publish`.", number(status.ballots));
        Ok(())
    }
}
