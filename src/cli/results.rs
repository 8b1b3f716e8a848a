//! `votum results`

use super::{
    client::Client,
    terminal::{self, number, percent, say, table},
};
use crate::{
    domain::{
        ids::{ElectionId, PartyId},
        outcome::{Award, Outcome},
        seats::{Basis, Method, SeatRules},
        tally::Unit,
    },
    service::results::DistrictResults,
};
use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

#[derive(clap::Args)]
pub struct Results {
    id: ElectionId,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Add each district's votes to the table or the JSON. The CSV always has them
    #[arg(long)]
    districts: bool,
}

impl Results {
    pub async fn run(self, client: &Client) -> Result<()> {
        #[derive(Serialize)]
        struct Report {
            #[serde(flatten)]
            outcome: Outcome,
            #[serde(flatten)]
            districts: Option<DistrictResults>,
        }

        let path = format!("/election/{}/result", self.id);
        if self.format == Format::Csv {
            return terminal::write(&client.call(reqwest::Method::GET, &format!("{path}/csv")).await?.bytes().await?);
        }
        let outcome = client.get(&path).await?;
        let districts = if self.districts { Some(client.get(&format!("{path}/districts")).await?) } else { None };
        if self.format == Format::Json {
            return terminal::say_json(&Report { outcome, districts });
        }
        summary(&outcome)?;
        details(&outcome)?;
        districts.iter().flat_map(|districts| &districts.units).try_for_each(|unit| district(&outcome, unit))
    }
}

pub fn describe_rules(rules: &SeatRules) -> String {
    let method = match rules.method {
        Method::Dhondt => "D'Hondt",
        Method::SainteLague => "Sainte-Laguë",
        Method::Hare => "Hare",
    };
    let threshold = if rules.threshold_percent > 0.0 {
        format!("a threshold of {}%", rules.threshold_percent)
    } else {
        "no threshold".into()
    };
    format!("{} by {method}, with {threshold}", rules.count)
}

fn turnout(eligible: u64, ballots: u64, blank: u64) -> String {
    format!(
        "{} of {} voted ({}); {} blank",
        number(ballots),
        number(eligible),
        percent(ballots, eligible),
        number(blank)
    )
}

pub fn summary(outcome: &Outcome) -> Result<()> {
    let valid = outcome.ballots - outcome.blank;
    say!("{}\n{}", outcome.name, turnout(outcome.eligible, outcome.ballots, outcome.blank))?;
    outcome.seat_rules.iter().try_for_each(|rules| say!("Seats: {}", describe_rules(rules)))?;
    let rows = outcome.parties.iter().map(|party| {
        let seats = outcome.seat_rules.map_or("-".to_owned(), |_| party.seats.to_string());
        let note = if party.votes > 0 && !party.qualified { "below the threshold" } else { "" };
        [party.name.clone(), number(party.votes), percent(party.votes, valid), seats, note.to_owned()]
    });
    say!("\n{}", table(["Party", ">Votes", ">Share", ">Seats", ""], rows))?;

    let names =
        |ids: &[PartyId]| ids.iter().map(|id| format!("{:?}", outcome.party_name(*id))).collect::<Vec<_>>().join(", ");
    if valid == 0 {
        say!("\nNo ballot names a party, so there is no winner.")?;
    } else if outcome.parties.iter().all(|party| !party.qualified) {
        say!("\nNo party reached the threshold, so no seat is filled.")?;
    }
    if let Some(tie) = &outcome.tie {
        say!("\nTie: {} have an equal claim to the last {} of the seats.", names(&tie.party_ids), tie.seats)?;
        say!("Draw a lot, then run: votum election lot {} --winner PARTY", outcome.election_id)?;
    }
    outcome
        .lot
        .iter()
        .try_for_each(|lot| say!("\nA lot among {} was won by {}.", names(&lot.among), names(&lot.party_ids)))
}

fn how(Award { by, numerator, denominator, .. }: &Award) -> String {
    let value = *numerator as f64 / *denominator as f64;
    match by {
        Basis::Quotient => format!("{} votes / {denominator} = {value:.2}", number(*numerator)),
        Basis::Quota => format!("a full quota of {value:.2} votes"),
        Basis::Remainder => format!("a remainder of {value:.4} quotas"),
        Basis::Lot => "by lot".to_owned(),
    }
}

fn details(outcome: &Outcome) -> Result<()> {
    if !outcome.awards.is_empty() {
        let row = |award: &Award| [award.seat.to_string(), outcome.party_name(award.party_id).to_owned(), how(award)];
        say!("\n{}", table([">Seat", "Party", "Won with"], outcome.awards.iter().map(row)))?;
    }
    for party in outcome.parties.iter().filter(|party| !party.candidates.is_empty()) {
        let mut candidates: Vec<_> = party.candidates.iter().collect();
        candidates.sort_by_key(|candidate| candidate.rank);
        let rows = candidates
            .iter()
            .map(|candidate| [candidate.rank.to_string(), candidate.name.clone(), number(candidate.votes)]);
        say!("\n{}", table([">Rank", &format!("Candidates of {}", party.name), ">Votes"], rows))?;
    }
    Ok(())
}

fn district(outcome: &Outcome, unit: &Unit) -> Result<()> {
    let name = match &unit.districts[..] {
        [one] => one.to_string(),
        pooled => format!(
            "{} districts, pooled so that no result stands for fewer than {} ballots",
            pooled.len(),
            outcome.min_district_ballots
        ),
    };
    let rows = outcome.parties.iter().zip(&unit.votes);
    let rows =
        rows.map(|(party, &votes)| [party.name.clone(), number(votes), percent(votes, unit.ballots - unit.blank)]);
    say!(
        "\nIn {name}: {}\n{}",
        turnout(unit.eligible, unit.ballots, unit.blank),
        table(["Party", ">Votes", ">Share"], rows)
    )
}
