//! What each column means.

use super::{
    Row, Source,
    cells::{district_id, plain, voter_id},
};
use crate::{
    cli::spelling::{clean_name, squashed},
    domain::ids::DistrictId,
};
use anyhow::{Result, anyhow, bail, ensure};
use csv::StringRecord;

/// A column with a meaning: its clean name, its flag, and its headings without case, spaces or punctuation.
struct Role(&'static str, &'static str, &'static [&'static str]);

const VOTER: Role = Role(
    "voter_id",
    "--id-column",
    &[
        "voterid",
        "voternumber",
        "voterno",
        "memberid",
        "membernumber",
        "memberno",
        "voternr",
        "membernr",
        "membershipid",
        "membershipnumber",
        "membershipno",
    ],
);
const DISTRICT: Role = Role(
    "district_id",
    "--district-column",
    &["districtid", "electiondistrictid", "districtnumber", "districtno", "districtnr", "districtcode", "district"],
);
const DISTRICT_NAME: Role = Role("district_name", "--district-name-column", &["districtname", "electiondistrictname"]);
const EMAIL: Role = Role("email", "--email-column", &["email", "emailaddress", "mail", "mailaddress", "emailadresse"]);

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

/// How good a header these cells would make, if any: by known headings, then by all headings, then by cells.
pub fn merit(cells: &StringRecord, source: &Source) -> Option<[usize; 3]> {
    VOTER.matches(cells, source.id_column.as_deref()).first()?;
    let known = [DISTRICT, DISTRICT_NAME, EMAIL].iter().filter(|role| !role.matches(cells, None).is_empty()).count();
    Some([known, cells.iter().filter(|cell| !plain(cell).is_empty()).count(), cells.len()])
}

/// Whether `cells` would be a voter under `header`, rather than one more line of a title.
pub fn has_id(header: &StringRecord, cells: &StringRecord, source: &Source) -> bool {
    let column = VOTER.matches(header, source.id_column.as_deref());
    let id = column.first().and_then(|&column| cells.get(column)).map_or("", plain);
    !id.is_empty() && !id.contains(' ')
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
    header: StringRecord,
    voter: usize,
    district: Option<usize>,
    /// Positions among the kept columns.
    pub district_name: Option<usize>,
    pub email: Option<usize>,
}

impl Columns {
    pub fn new(header: &StringRecord, source: &Source) -> Result<Self> {
        let voter = VOTER.find(header, source.id_column.as_deref())?.ok_or_else(|| no_header(source))?;
        let find = |role: Role, chosen| if source.no_districts { Ok(None) } else { role.find(header, chosen) };
        let district_name = find(DISTRICT_NAME, source.district_name_column.as_deref())?;
        let district = find(DISTRICT, source.district_column.as_deref())?;
        let email = EMAIL.find(header, source.email_column.as_deref())?;
        ensure!(
            district.is_some() || district_name.is_none(),
            "it has district names but no district_id column; add one, name it with --district-column, or pass --no-districts"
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
            header: header.iter().map(plain).collect(),
            voter,
            district,
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.kept.iter().map(|(_, name)| name.clone()).collect()
    }

    /// Says which column is used for what, since one under an unknown heading is otherwise passed over in silence.
    pub fn describe(&self) -> String {
        let roles = [VOTER.0, DISTRICT.0, DISTRICT_NAME.0, EMAIL.0];
        let (used, others): (Vec<_>, Vec<_>) = self.kept.iter().partition(|(_, name)| roles.contains(&name.as_str()));
        let mut parts: Vec<_> = used.iter().map(|(at, name)| format!("{:?} as {name}", &self.header[*at])).collect();
        if !others.is_empty() {
            parts
                .push(format!("only copied: {:?}", others.iter().map(|(at, _)| &self.header[*at]).collect::<Vec<_>>()));
            parts.extend(self.district.is_none().then(|| format!("no districts ({} names their column)", DISTRICT.1)));
        }
        parts.join("; ")
    }

    pub fn overflows(&self, raw: &StringRecord) -> bool {
        raw.len() > self.header.len() && raw.iter().skip(self.header.len()).any(|cell| !plain(cell).is_empty())
    }

    /// `None` for an empty row, and for the header again, as on each page of a report.
    pub fn row(&self, line: u64, raw: &StringRecord) -> Result<Option<Row>, String> {
        let cell = |column: usize| plain(raw.get(column).unwrap_or_default());
        if (0..raw.len()).all(|column| cell(column).is_empty()) {
            return Ok(None);
        }
        let id = cell(self.voter);
        if id.starts_with(char::is_alphabetic) && self.header.iter().any(|heading| heading.eq_ignore_ascii_case(id)) {
            let same = self.header.iter().enumerate().all(|(at, heading)| cell(at).eq_ignore_ascii_case(heading));
            return if same { Ok(None) } else { Err("it is a second header, with other columns".to_owned()) };
        }
        let voter_id = voter_id(id)?.to_owned();
        let district = self.district.map_or(Ok(DistrictId::DEFAULT), |column| district_id(cell(column)))?;
        let mut cells = StringRecord::with_capacity(raw.as_slice().len(), self.kept.len());
        self.kept.iter().for_each(|&(column, _)| cells.push_field(cell(column)));
        Ok(Some(Row { line, voter_id, district, cells }))
    }
}
