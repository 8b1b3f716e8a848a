//! Reading a roll as people save it.

mod check;
mod columns;
mod table;

pub use check::{Faults, Survey};

use super::import::{Roll, Rows};
use crate::domain::ids::DistrictId;
use anyhow::{Context, Result, anyhow};
use columns::Columns;
use csv::StringRecord;
use std::path::PathBuf;
use table::Table;

#[derive(clap::Args)]
pub struct Source {
    /// The roll: CSV, TSV, xlsx or ods
    pub file: PathBuf,
    /// The sheet to read, if more than one holds a roll
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The heading of the column to use as voter_id
    #[arg(long, value_name = "HEADING")]
    id_column: Option<String>,
    /// The heading of the column to use as district_id
    #[arg(long, value_name = "HEADING")]
    district_column: Option<String>,
    /// The heading of the column to use as district_name
    #[arg(long, value_name = "HEADING")]
    district_name_column: Option<String>,
    /// The heading of the column to use as email
    #[arg(long, value_name = "HEADING")]
    email_column: Option<String>,
}

pub struct Row {
    pub line: u64,
    pub voter_id: String,
    pub district: DistrictId,
    /// Trimmed, one for each of the roll's columns.
    pub cells: StringRecord,
}

pub struct RollFile {
    path: PathBuf,
    table: Table,
    header_line: u64,
    columns: Columns,
}

impl RollFile {
    pub fn open(source: &Source) -> Result<Self> {
        let open = || {
            let (table, header_line, header) = table::find(source)?;
            anyhow::Ok(Self { path: source.file.clone(), table, header_line, columns: Columns::new(&header, source)? })
        };
        open().with_context(|| format!("cannot read the roll {}", source.file.display()))
    }

    /// Each row under the header that is not empty, or its line and what is wrong with it.
    fn parsed(&self) -> Result<impl Iterator<Item = Result<Result<Row, (u64, String)>>>> {
        Ok(self.table.lines()?.filter_map(|found| match found {
            Ok((line, _)) if line <= self.header_line => None,
            Ok((line, cells)) => self.columns.row(line, &cells).map_err(|cause| (line, cause)).transpose().map(Ok),
            Err(error) => Some(Err(error.context(format!("cannot read the roll {}", self.path.display())))),
        }))
    }
}

impl Roll for RollFile {
    fn columns(&self) -> Vec<String> {
        self.columns.names()
    }

    fn rows(&self) -> Result<Rows<'_>> {
        Ok(Box::new(
            self.parsed()?
                .map(|row| row?.map_err(|(line, cause)| anyhow!("{} line {line}: {cause}", self.path.display()))),
        ))
    }
}
