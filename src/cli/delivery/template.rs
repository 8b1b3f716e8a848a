//! The wording of mails and letters: plain text with `{{placeholders}}`. A value is never read as a template.

use crate::{
    cli::{client::link, files, roll_file::Row, spelling::clean_name, terminal::moment},
    service::elections::AdminElection,
};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    Invitation,
    Reminder,
    Letter,
}

impl Kind {
    pub fn default_text(self) -> &'static str {
        match self {
            Self::Invitation => include_str!("invitation.txt"),
            Self::Reminder => include_str!("reminder.txt"),
            Self::Letter => include_str!("letter.txt"),
        }
    }
}

#[derive(Clone, PartialEq)]
enum Piece {
    Wording(String),
    /// A value that is the same for every voter.
    Fixed(String),
    Cell(usize),
    /// The columns that make up a name. The voter's id stands in where they are empty.
    Name(Vec<usize>),
    Code,
    Link,
}

type Line = Vec<Piece>;
type Placeholders = Vec<(String, Piece)>;

pub(super) struct Template {
    site: String,
    address: Vec<Line>,
    subject: Line,
    body: Vec<Line>,
}

pub(super) struct Filled {
    /// The lines above the subject, which only a letter has.
    pub address: String,
    pub subject: String,
    pub body: String,
}

fn placeholders(columns: &[String], election: &AdminElection, site: &str) -> Placeholders {
    let time = |at: Option<_>| at.map(|at| moment(at, election.terms.timezone.as_deref())).unwrap_or_default();
    let find = |names: &[&str]| names.iter().find_map(|name| columns.iter().position(|column| column == name));
    let parts = [
        find(&["first_name", "firstname", "given_name", "forename"]),
        find(&["last_name", "lastname", "family_name", "surname", "name", "full_name"]),
    ];
    let own = [
        ("election", Piece::Fixed(election.public.name.clone())),
        ("opens", Piece::Fixed(time(election.public.opens))),
        ("closes", Piece::Fixed(time(election.public.closes))),
        ("voting_site", Piece::Fixed(site.to_owned())),
        ("recipient", Piece::Name(find(&["full_name"]).map_or(parts.into_iter().flatten().collect(), |all| vec![all]))),
        ("code", Piece::Code),
        ("link", Piece::Link),
    ];
    let cells = columns.iter().enumerate().map(|(position, name)| (name.clone(), Piece::Cell(position)));
    own.into_iter().map(|(name, piece)| (name.to_owned(), piece)).chain(cells).collect()
}

fn parse_line(mut text: &str, known: &Placeholders) -> Result<Line> {
    let mut line = Vec::new();
    while let Some((wording, rest)) = text.split_once("{{") {
        let (inside, rest) = rest.split_once("}}").context("a {{ has no }}")?;
        let name = clean_name(inside);
        let piece = match known.iter().find(|(known, _)| *known == name) {
            Some((_, piece)) => piece.clone(),
            None if inside.trim_end().ends_with('?') => Piece::Fixed(String::new()),
            None => {
                let names: Vec<_> = known.iter().map(|(name, _)| name.as_str()).collect();
                bail!("there is no placeholder {{{{{inside}}}}}, only {}", names.join(", "))
            }
        };
        line.extend([Piece::Wording(wording.to_owned()), piece]);
        text = rest;
    }
    line.push(Piece::Wording(text.to_owned()));
    Ok(line)
}

fn has_code(line: &Line) -> bool {
    line.iter().any(|piece| matches!(piece, Piece::Code | Piece::Link))
}

/// For headers and reports, where a line break would start something new.
pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl Template {
    pub fn load(
        kind: Kind,
        path: Option<&Path>,
        columns: &[String],
        election: &AdminElection,
        site: &str,
    ) -> Result<Self> {
        let text = path.map_or_else(|| Ok(kind.default_text().to_owned()), files::read_text)?;
        let parse = || {
            let template = Self::parse(&text, &placeholders(columns, election, site), site)?;
            let is_mail = kind != Kind::Letter;
            ensure!(!is_mail || template.address.is_empty(), "a mail's first line must start with Subject:");
            ensure!(
                !is_mail || election.terms.sign_in || template.body.iter().any(has_code),
                "it has neither {{{{link}}}} nor {{{{code}}}}, so nobody could vote with it"
            );
            Ok(template)
        };
        parse().with_context(|| format!("cannot use the template {}", path.unwrap_or(Path::new("")).display()))
    }

    fn parse(text: &str, known: &Placeholders, site: &str) -> Result<Self> {
        let (mut address, mut subject, mut body) = (Vec::new(), None, Vec::new());
        for (number, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let parse = |text| parse_line(text, known).with_context(|| format!("line {number}"));
            match text.split_once(':') {
                _ if subject.is_some() => body.push(parse(text)?),
                Some((label, rest)) if label.trim().eq_ignore_ascii_case("subject") => subject = Some(parse(rest)?),
                _ if text.trim().is_empty() => {}
                _ => address.push(parse(text)?),
            }
        }
        let subject = subject.context("it has no line that starts with Subject:")?;
        ensure!(
            !address.iter().chain([&subject]).any(has_code),
            "the code and the link belong below the subject, where no mail log or envelope window shows them"
        );
        Ok(Self { site: site.to_owned(), address, subject, body })
    }

    pub fn fill(&self, row: &Row, code: &str) -> Filled {
        let lines = |lines: &[Line]| {
            let kept: Vec<_> = lines.iter().filter_map(|line| self.fill_line(line, row, code)).collect();
            kept.join("\n").trim().replace(|symbol: char| symbol.is_control() && symbol != '\n', " ")
        };
        let subject: String = self.subject.iter().map(|piece| self.value(piece, row, code)).collect();
        Filled { address: lines(&self.address), subject: one_line(subject.trim()), body: lines(&self.body) }
    }

    /// `None` if the line has placeholders and all are empty, as "Voting closes {{closes}}" is without a schedule.
    fn fill_line(&self, line: &Line, row: &Row, code: &str) -> Option<String> {
        let values: Vec<_> = line.iter().map(|piece| self.value(piece, row, code)).collect();
        let filled = |(piece, value): (&Piece, &String)| !matches!(piece, Piece::Wording(_)) && !value.is_empty();
        (line.len() == 1 || line.iter().zip(&values).any(filled)).then(|| values.concat())
    }

    fn value(&self, piece: &Piece, row: &Row, code: &str) -> String {
        match piece {
            Piece::Wording(text) | Piece::Fixed(text) => text.clone(),
            Piece::Cell(position) => row.cells[*position].to_owned(),
            Piece::Name(positions) => {
                let words: Vec<_> = positions.iter().flat_map(|&at| row.cells[at].split_whitespace()).collect();
                if words.is_empty() { row.voter_id.clone() } else { words.join(" ") }
            }
            Piece::Code => code.to_owned(),
            Piece::Link => link(&self.site, code),
        }
    }
}
