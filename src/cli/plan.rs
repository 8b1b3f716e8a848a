//! `votum plan`: sizing from Microsoft's published rates. Nothing here was measured on Azure.

use super::{
    files::NewFile,
    terminal::{number, say, table},
};
use crate::domain::limits;
use anyhow::Result;
use serde_json::json;
use std::{io::Write, path::PathBuf};

/// A point read, a create and a replace, each under 1 KB with nothing indexed.
const MODELLED_RU_PER_VOTE: f64 = 1.0 + 4.95 + 10.0;
/// What Scalection measured on Azure, with everything indexed.
const REFERENCE_RU_PER_VOTE: f64 = 21.0;
/// Two creates.
const RU_PER_IMPORTED_VOTER: f64 = 2.0 * 4.95;
const PARTITION_RU: f64 = 10_000.0;
/// Serverless serves this much on the one partition that it starts with.
const SERVERLESS_RU: f64 = 5_000.0;
const HEADROOM: f64 = 1.3;
const VOTES_PER_REPLICA: f64 = 1_500.0;
const AUTOSCALE_DOLLARS_PER_RU_HOUR: f64 = 0.012 / 100.0;
const SERVERLESS_DOLLARS_PER_RU: f64 = 0.25 / 1e6;

#[derive(clap::Args)]
pub struct Plan {
    /// Voters on the roll, all of whom are assumed to vote
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..=limits::VOTERS))]
    voters: u64,
    /// How long voting is open
    #[arg(long, value_parser = positive)]
    hours: f64,
    /// The busiest moment's rate over the average rate
    #[arg(long, default_value_t = 5.0, value_parser = at_least_one)]
    peak_factor: f64,
    /// The peak rate itself, if you know it
    #[arg(long, value_parser = positive, conflicts_with = "peak_factor")]
    votes_per_second: Option<f64>,
    /// Request units for one vote. Use what your load test measured
    #[arg(long, default_value_t = MODELLED_RU_PER_VOTE, value_parser = positive)]
    ru_per_vote: f64,
    /// Write parameters for infra/main.bicep to this file
    #[arg(long, value_name = "FILE")]
    bicep: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.001..=1e6).contains(value)).ok_or("expected a number from 0.001 to 1000000")
}

fn at_least_one(text: &str) -> Result<f64, &'static str> {
    positive(text).ok().filter(|value| *value >= 1.0).ok_or("a peak is at least 1 times the average")
}

/// Rounds up, but not for the last bit of a floating-point product.
#[expect(clippy::cast_possible_truncation, reason = "the value is whole, and the cast saturates")]
fn whole(value: f64) -> u64 {
    (value - 1e-6).ceil().max(1.0) as u64
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let voters = self.voters as f64;
        let rate = self.votes_per_second.unwrap_or(voters / (self.hours * 3_600.0) * self.peak_factor);
        let needed = rate * self.ru_per_vote;
        let throughput = whole(needed * HEADROOM / 1_000.0) * 1_000;
        let serverless = needed * HEADROOM <= SERVERLESS_RU;
        let partitions = whole(throughput as f64 / PARTITION_RU);
        // Two, so that one can fail; and enough for the peak without waiting for a scale-out.
        let replicas = whole(rate * HEADROOM / VOTES_PER_REPLICA).max(2);
        let (mode, provision, cost) = if serverless {
            let dollars = voters * (self.ru_per_vote + RU_PER_IMPORTED_VOTER) * SERVERLESS_DOLLARS_PER_RU;
            ("serverless", "serverless".to_owned(), format!("${dollars:.2} for the import and the votes"))
        } else {
            let dollars = throughput as f64 * AUTOSCALE_DOLLARS_PER_RU_HOUR * self.hours;
            let cost = format!("${:.2} to ${dollars:.2} while voting is open", dollars / 10.0);
            ("autoscale", format!("autoscale to {} RU/s", number(throughput)), cost)
        };

        let at = |ru: f64| format!("{} RU/s at {ru:.2} RU a vote", number(whole(rate * ru)));
        let rows = [
            ("Throughput needed", at(self.ru_per_vote)),
            ("At Scalection's cost", at(REFERENCE_RU_PER_VOTE)),
            ("Provision", provision),
            ("Physical partitions", number(partitions)),
            ("Replicas of 1 vCPU", format!("{replicas} to {}", 2 * replicas)),
            ("Cosmos DB cost", cost),
        ];
        say!(
            "{}",
            table(
                ["Peak", &format!("{} votes/s", number(whole(rate)))],
                rows.map(|(name, value)| [name.to_owned(), value])
            )
        )?;
        say!(
            "\nAll figures are modelled, not measured on Azure. They assume that:\n\
             - every voter votes, by code, and the store has one region;\n\
             - a vote is a point read, a create and a replace, {MODELLED_RU_PER_VOTE:.2} RU at the published rates;\n\
             - {:.0}% headroom is enough, a partition serves {PARTITION_RU} RU/s, and a replica {VOTES_PER_REPLICA} votes/s;\n\
             - autoscale costs $0.012 per 100 RU/s-hour and at least a tenth of its maximum, and serverless $0.25 per million RU.\n\
             Replicas, storage, backups and zone redundancy cost extra. Rehearse, and pass the measured --ru-per-vote.",
            (HEADROOM - 1.0) * 100.0
        )?;

        let Some(path) = self.bicep else { return Ok(()) };
        let parameters = json!({
            "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#",
            "contentVersion": "1.0.0.0",
            "parameters": {
                "cosmosMode": {"value": mode},
                "maxThroughput": {"value": throughput},
                "minReplicas": {"value": replicas},
                "maxReplicas": {"value": 2 * replicas},
            },
        });
        let mut file = NewFile::public(&path, self.force)?;
        writeln!(file, "{parameters:#}")?;
        file.finish()
    }
}
