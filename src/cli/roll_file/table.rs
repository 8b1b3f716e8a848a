//! From a file to its table and header.

use super::{Source, columns, text, workbook};
use anyhow::{Result, bail, ensure};
use csv::StringRecord;
use std::path::PathBuf;

/// How many lines of titles and notes may come before the header.
const PREAMBLE: usize = 50;

pub type Line = (u64, StringRecord);

pub enum Table {
    /// Read again for each pass, so that its size does not matter.
    Text {
        path: PathBuf,
        separator: u8,
    },
    Sheet(Vec<Line>),
}

/// The table in the file that has a header, with that header.
pub fn find(source: &Source) -> Result<(Table, Line)> {
    let path = &source.file;
    ensure!(std::fs::metadata(path)?.is_file(), "it is not a regular file");
    let tables: Vec<_> = match workbook::read(path, source.sheet.as_deref())? {
        Some(sheets) => sheets.into_iter().map(|(name, lines)| (Some(name), Table::Sheet(lines))).collect(),
        None => {
            let table = |separator| (None, Table::Text { path: path.clone(), separator });
            text::separators(path)?.into_iter().map(table).collect()
        }
    };
    let (mut found, mut unreadable) = (Vec::new(), None);
    for (sheet, table) in tables {
        let mut top = Vec::new();
        for line in table.lines()?.take(PREAMBLE) {
            match line {
                Ok(line) => top.push(line),
                // It may be the wrong separator's fault. Below a header, the check of the rows reports it.
                Err(error) => {
                    unreadable.get_or_insert(error);
                    break;
                }
            }
        }
        found.extend(header(top, source)?.map(|header| (sheet, table, header)));
    }
    let sheets: Vec<_> = found.iter().filter_map(|(sheet, ..)| sheet.as_ref()).collect();
    ensure!(sheets.len() <= 1, "the sheets {sheets:?} each hold a roll; choose one with --sheet");
    // The right separator is the one that makes the most of the header.
    let best =
        found.into_iter().min_by_key(|(.., (line, cells))| (std::cmp::Reverse(columns::merit(cells, source)), *line));
    best.map(|(_, table, header)| (table, header))
        .ok_or_else(|| unreadable.unwrap_or_else(|| columns::no_header(source)))
}

impl Table {
    pub fn lines(&self) -> Result<Box<dyn Iterator<Item = Result<Line>> + '_>> {
        match self {
            Self::Sheet(lines) => Ok(Box::new(lines.iter().cloned().map(Ok))),
            Self::Text { path, separator } => Ok(Box::new(text::lines(path, *separator)?)),
        }
    }
}

/// A title such as "Member no." can pass for a header, so a line below that is as good replaces it.
fn header(top: Vec<Line>, source: &Source) -> Result<Option<Line>> {
    let (mut best, mut voters_below) = (None::<Line>, false);
    for (line, cells) in top {
        let merit = columns::merit(&cells, source);
        match &best {
            Some((_, header)) if merit.is_none() => voters_below |= columns::has_id(header, &cells, source),
            Some((_, header)) if merit < columns::merit(header, source) => {}
            Some((_, header)) if voters_below && merit == columns::merit(header, source) => {}
            Some((first, _)) if voters_below => {
                bail!("lines {first} and {line} both look like the header; keep one table with one header")
            }
            _ => best = merit.map(|_| (line, cells)),
        }
    }
    Ok(best)
}
