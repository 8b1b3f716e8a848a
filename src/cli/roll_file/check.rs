//! Checking a whole roll before anything is written.

use super::{RollFile, Row, strays::Strays};
use crate::{
    cli::{
        import::Roll,
        spelling::{folded, squashed},
        terminal::{Progress, number},
    },
    domain::{
        definition::check_name,
        ids::{DistrictId, VoterId},
        limits,
    },
};
use anyhow::{Result, bail, ensure};
use foldhash::HashMap;
use std::hash::BuildHasher;

#[derive(Default)]
pub struct Survey {
    pub voters: u64,
    pub districts: HashMap<DistrictId, SurveyedDistrict>,
}

#[derive(Default)]
pub struct SurveyedDistrict {
    pub name: Option<String>,
    pub voters: u64,
}

/// Prints each bad row as it is found, so that a long list takes no memory.
#[derive(Default)]
pub struct Faults(u64);

impl Faults {
    pub fn add(&mut self, line: u64, cause: String) {
        eprintln!("line {line}: {cause}");
        self.0 += 1;
    }

    pub fn into_result(self) -> Result<()> {
        match self.0 {
            0 => Ok(()),
            1 => bail!("the roll has 1 bad row; nothing was changed"),
            many => bail!("the roll has {} bad rows; nothing was changed", number(many)),
        }
    }
}

/// Within one file, ids that differ only in case or Unicode form are surely one person.
fn identity(row: &Row) -> Option<VoterId<'_>> {
    match VoterId::parse(&row.voter_id).ok()? {
        VoterId::Text(text) => Some(VoterId::Text(folded(&text).into())),
        number => Some(number),
    }
}

impl RollFile {
    pub fn check(&self) -> Result<Survey> {
        eprintln!("Columns on line {}: {}", self.header_line, self.columns.describe());
        let (mut survey, mut faults, mut hashes) = (Survey::default(), Faults::default(), Vec::new());
        let (mut strays, mut addresses) = (Strays::default(), Vec::new());
        let (hasher, progress) = (foldhash::quality::RandomState::default(), Progress::new("Checking rows", None));
        for row in self.parsed()? {
            let noted = row?.and_then(|row| {
                hashes.push(hasher.hash_one(identity(&row)));
                addresses.extend(self.address(&row).map(|address| hasher.hash_one(Some(address))));
                let noted = self.note(&mut survey, &row).map_err(|cause| (row.line, cause));
                strays.see(row);
                noted
            });
            noted.unwrap_or_else(|(line, cause)| faults.add(line, cause));
            ensure!(survey.voters <= limits::VOTERS, "a roll has at most {} voters", number(limits::VOTERS));
            ensure!(
                survey.districts.len() <= limits::DISTRICTS,
                "a roll has at most {} districts",
                number(limits::DISTRICTS as u64)
            );
            if survey.voters % 65_536 == 0 {
                progress.set(survey.voters);
            }
        }
        drop(progress);
        if !self.keep_odd_ids {
            strays.report(survey.voters, &mut faults);
        }

        self.repeats(hashes, &hasher, identity, |row, first| {
            faults.add(row.line, format!("voter {} is a duplicate of line {first}", row.voter_id));
        })?;
        faults.into_result()?;
        ensure!(survey.voters > 0, "{} has a header but no voters", self.path.display());
        // Couples do share an address, so this cannot be an error.
        self.repeats(
            addresses,
            &hasher,
            |row| self.address(row),
            |row, first| {
                eprintln!("warning: line {} has the e-mail address of line {first}; are they two people?", row.line);
            },
        )?;
        Ok(survey)
    }

    fn address<'a>(&self, row: &'a Row) -> Option<VoterId<'a>> {
        VoterId::parse(&row.cells[self.columns.email?]).ok()
    }

    /// Hashes find the suspects at 8 bytes a voter; a second pass compares their keys and names their lines.
    fn repeats(
        &self,
        mut hashes: Vec<u64>,
        hasher: &impl BuildHasher,
        key: impl Fn(&Row) -> Option<VoterId<'_>>,
        mut found: impl FnMut(&Row, u64),
    ) -> Result<()> {
        hashes.sort_unstable();
        let suspects: foldhash::HashSet<_> =
            hashes.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let mut first_lines = HashMap::default();
        for row in self.rows()?.flatten().filter(|row| suspects.contains(&hasher.hash_one(key(row)))) {
            let first = *first_lines.entry(format!("{:?}", key(&row))).or_insert(row.line);
            if first != row.line {
                found(&row, first);
            }
        }
        Ok(())
    }

    fn note(&self, survey: &mut Survey, row: &Row) -> Result<(), String> {
        let district = survey.districts.entry(row.district).or_default();
        survey.voters += 1;
        district.voters += 1;
        let Some(name) = self.columns.district_name.map(|column| &row.cells[column]).filter(|name| !name.is_empty())
        else {
            return Ok(());
        };
        match &district.name {
            Some(known) if known == name || squashed(known) == squashed(name) => {}
            Some(known) => {
                return Err(format!("district {} is called {name:?} here and {known:?} above", row.district));
            }
            None => {
                check_name(name).map_err(|cause| format!("the district name {cause}"))?;
                district.name = Some(name.to_owned());
            }
        }
        Ok(())
    }
}
