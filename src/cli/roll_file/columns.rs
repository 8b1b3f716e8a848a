//! What each column means, and what its cells may hold.

use super::{Row, Source};
use crate::domain::{
    ids::{DistrictId, VoterId},
    limits,
};
use anyhow::{Result, anyhow, bail, ensure};
use csv::StringRecord;

/// A column with a meaning: its clean name, its flag, and its headings without case, spaces or punctuation.
struct Role(&'static str, &'static str, &'static [&'static str]);

const VOTER: Role =
    Role("voter_id", "--id-column", &["voterid", "voternumber", "voterno", "memberid", "membernumber", "memberno"]);
const DISTRICT: Role = Role(
    "district_id",
    "--district-column",
    &["districtid", "electiondistrictid", "districtnumber", "districtno", "district"],
);
const DISTRICT_NAME: Role = Role("district_name", "--district-name-column", &["districtname"]);
const EMAIL: Role = Role("email", "--email-column", &["email", "emailaddress", "mail"]);

fn squashed(heading: &str) -> String {
    heading.to_lowercase().chars().filter(|symbol| symbol.is_alphanumeric()).collect()
}

fn clean_name(heading: &str) -> String {
    heading
        .to_lowercase()
        .split(|symbol: char| !symbol.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

impl Role {
    /// The columns under the best heading that the header has.
    fn matches(&self, header: &StringRecord, chosen: Option<&str>) -> Vec<usize> {
        let headings: Vec<_> = header.iter().map(squashed).collect();
        let under = |name: &str| (0..headings.len()).filter(|&column| headings[column] == name).collect::<Vec<_>>();
        match chosen {
            Some(heading) => under(&squashed(heading)),
            None => self.2.iter().map(|name| under(name)).find(|columns| !columns.is_empty()).unwrap_or_default(),
        }
    }

    fn find(&self, header: &StringRecord, chosen: Option<&str>) -> Result<Option<usize>> {
        let Self(name, flag, _) = self;
        match (&self.matches(header, chosen)[..], chosen) {
            ([], Some(heading)) => {
                bail!("it has no column {heading:?} ({flag}), only {:?}", header.iter().collect::<Vec<_>>())
            }
            ([first, second, ..], _) => {
                bail!("columns {} and {} could both be {name}; rename one", first + 1, second + 1)
            }
            (one, _) => Ok(one.first().copied()),
        }
    }
}

pub fn is_header(cells: &StringRecord, source: &Source) -> bool {
    !VOTER.matches(cells, source.id_column.as_deref()).is_empty()
}

pub fn no_header(source: &Source) -> anyhow::Error {
    match &source.id_column {
        Some(heading) => anyhow!("no header with the column {heading:?} was found"),
        None => anyhow!(
            "no header with a voter_id column was found; name the column that identifies voters with --id-column"
        ),
    }
}

pub struct Columns {
    /// The position in the file and the clean name of each column that is kept.
    kept: Vec<(usize, String)>,
    width: usize,
    voter: usize,
    district: Option<usize>,
    /// Positions among the kept columns.
    pub district_name: Option<usize>,
    pub email: Option<usize>,
}

impl Columns {
    pub fn new(header: &StringRecord, source: &Source) -> Result<Self> {
        let voter = VOTER.find(header, source.id_column.as_deref())?.ok_or_else(|| no_header(source))?;
        let district_name = DISTRICT_NAME.find(header, source.district_name_column.as_deref())?;
        let district = DISTRICT.find(header, source.district_column.as_deref())?;
        let email = EMAIL.find(header, source.email_column.as_deref())?;
        ensure!(
            district.is_some() || district_name.is_none(),
            "it has district names but no district_id column; add one, or name it with --district-column"
        );

        let roles =
            [(Some(voter), VOTER.0), (district, DISTRICT.0), (district_name, DISTRICT_NAME.0), (email, EMAIL.0)];
        let mut kept: Vec<(usize, String)> = Vec::new();
        for (column, heading) in header.iter().enumerate() {
            let mut names: Vec<_> =
                roles.iter().filter(|(at, _)| *at == Some(column)).map(|(_, name)| (*name).to_owned()).collect();
            let name = clean_name(heading);
            // A codes file can serve as a roll, and gets fresh `code` and `link` cells.
            let ours = ["code", "link"].iter().all(|ours| header.iter().any(|heading| heading == *ours));
            if names.is_empty() && !name.is_empty() && !(ours && (name == "code" || name == "link")) {
                let taken = name == "code"
                    || name == "link"
                    || roles.iter().any(|role| role.1 == name)
                    || kept.iter().any(|known| known.1 == name);
                names.push(if taken { format!("{name}_{}", column + 1) } else { name });
            }
            kept.extend(names.into_iter().map(|name| (column, name)));
        }
        let position = |role: Role| kept.iter().position(|(_, name)| name == role.0);
        Ok(Self {
            district_name: position(DISTRICT_NAME),
            email: position(EMAIL),
            kept,
            width: header.len(),
            voter,
            district,
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.kept.iter().map(|(_, name)| name.clone()).collect()
    }

    /// `None` for an empty row.
    pub fn row(&self, line: u64, raw: &StringRecord) -> Result<Option<Row>, String> {
        let cell = |column: usize| plain(raw.get(column).unwrap_or_default());
        if (0..raw.len()).all(|column| cell(column).is_empty()) {
            return Ok(None);
        }
        if (self.width..raw.len()).any(|column| !cell(column).is_empty()) {
            return Err("it has more cells than the header; a cell that holds the separator needs quotes".to_owned());
        }
        let voter_id = voter_id(cell(self.voter))?.to_owned();
        let district = self.district.map_or(Ok(DistrictId::DEFAULT), |column| district_id(cell(column)))?;
        let mut cells = StringRecord::with_capacity(raw.as_slice().len(), self.kept.len());
        self.kept.iter().for_each(|&(column, _)| cells.push_field(cell(column)));
        Ok(Some(Row { line, voter_id, district, cells }))
    }
}

/// Without padding, and without the apostrophe that keeps a cell from being a formula.
fn plain(cell: &str) -> &str {
    let cell = cell.trim_matches(|symbol: char| symbol.is_whitespace() || matches!(symbol, '\u{200b}' | '\u{feff}'));
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Some programs write every whole number as `12.0`.
fn whole(cell: &str) -> &str {
    cell.strip_suffix(".0").filter(|number| is_digits(number)).unwrap_or(cell)
}

fn voter_id(cell: &str) -> Result<&str, String> {
    let id = whole(cell);
    if !is_digits(id) {
        let is_number = |text: &str| text.split(['.', ',']).all(is_digits);
        let is_date = || {
            id.split_once('T').is_some_and(|(_, time)| time.contains(':'))
                && id.parse::<jiff::civil::DateTime>().is_ok()
        };
        let mangled = match id.split_once(['E', 'e']) {
            Some((front, power)) if is_number(front) && power.strip_prefix('+').is_some_and(is_digits) => {
                Some("a rounded number")
            }
            _ if id.starts_with('#') && (id.ends_with(['!', '?', '#']) || id == "#N/A") => Some("an error value"),
            _ if is_number(id) => Some("a number with separators"),
            _ if is_date() => Some("a date"),
            _ => None,
        };
        if let Some(kind) = mangled {
            return Err(format!(
                "the voter id {id} looks as if a spreadsheet made it {kind}; format the column as text and enter the ids again"
            ));
        }
    }
    VoterId::parse(id).map(|_| id).map_err(str::to_owned)
}

fn district_id(cell: &str) -> Result<DistrictId, String> {
    let number = whole(cell).parse().ok().filter(|&number| number <= limits::NUMBER);
    number.map(DistrictId).ok_or_else(|| match cell {
        "" => "the district id is empty".to_owned(),
        _ => format!("the district id {cell:?} is not a whole number of at most 15 digits"),
    })
}
