//! From a file to numbered lines of cells.

use super::{Source, columns};
use anyhow::{Result, anyhow, bail, ensure};
use calamine::{Data, Reader};
use csv::StringRecord;
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

/// How many lines of titles and notes may come before the header.
const PREAMBLE: usize = 50;
const SEPARATORS: [u8; 4] = *b",;\t|";

pub type Line = (u64, StringRecord);

pub enum Table {
    /// Read again for each pass, so that its size does not matter.
    Text {
        path: PathBuf,
        separator: u8,
    },
    Sheet(Vec<Line>),
}

/// The table in the file that has a header, with that header and its line.
pub fn find(source: &Source) -> Result<(Table, u64, StringRecord)> {
    ensure!(std::fs::metadata(&source.file)?.is_file(), "it is not a regular file");
    let extension = source.file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_workbook = ["xlsx", "xlsm", "xlsb", "xls", "ods"].contains(&extension.as_str());
    let mut found = Vec::new();
    let tables = if is_workbook {
        sheets(&source.file, source.sheet.as_deref())?
    } else {
        SEPARATORS.map(|separator| (String::new(), Table::Text { path: source.file.clone(), separator })).into()
    };
    let mut unreadable = None;
    for (name, table) in tables {
        let header = table
            .lines()?
            .take(PREAMBLE)
            .find(|line| line.as_ref().map_or(true, |(_, cells)| columns::is_header(cells, source)));
        match header {
            Some(Ok((line, header))) => found.push((name, (table, line, header))),
            Some(Err(error)) => unreadable = unreadable.or(Some(error)),
            None => {}
        }
    }
    if is_workbook && found.len() > 1 {
        let names: Vec<_> = found.iter().map(|(name, _)| name).collect();
        bail!("the sheets {names:?} each hold a roll; choose one with --sheet");
    }
    // The right separator is the one that splits the header into the most columns.
    let best = found
        .into_iter()
        .map(|(_, found)| found)
        .min_by_key(|(_, line, header)| (std::cmp::Reverse(header.len()), *line));
    best.ok_or_else(|| unreadable.unwrap_or_else(|| columns::no_header(source)))
}

fn sheets(path: &Path, wanted: Option<&str>) -> Result<Vec<(String, Table)>> {
    let mut workbook = calamine::open_workbook_auto(path)?;
    let mut names = workbook.sheet_names();
    if let Some(wanted) = wanted {
        ensure!(names.iter().any(|name| name == wanted), "it has no sheet {wanted:?}, only {names:?}");
        names = vec![wanted.to_owned()];
    }
    let read = |name: String| {
        let range = workbook.worksheet_range(&name)?;
        let first = u64::from(range.start().unwrap_or_default().0) + 1;
        let rows = (first..).zip(range.rows()).filter(|(_, row)| row.iter().any(|cell| *cell != Data::Empty));
        Ok((name, Table::Sheet(rows.map(|(line, row)| (line, row.iter().map(text).collect())).collect())))
    };
    names.into_iter().map(read).collect()
}

fn text(cell: &Data) -> String {
    match cell {
        // Past 15 digits a spreadsheet has rounded the number. This is how it shows that, and an id so written is refused.
        Data::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+"),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, ..) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}")
        }
        other => other.to_string(),
    }
}

impl Table {
    pub fn lines(&self) -> Result<Box<dyn Iterator<Item = Result<Line>> + '_>> {
        match self {
            Self::Sheet(lines) => Ok(Box::new(lines.iter().cloned().map(Ok))),
            Self::Text { path, separator } => Ok(Box::new(text_lines(path, *separator)?)),
        }
    }
}

fn text_lines(path: &Path, separator: u8) -> Result<impl Iterator<Item = Result<Line>>> {
    let decoded =
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(File::open(path)?);
    let text = LineFeeds { inner: decoded.chain(&b"\n"[..]), after_return: false };
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text);
    let mut record = csv::ByteRecord::new();
    Ok(std::iter::from_fn(move || {
        match reader.read_byte_record(&mut record) {
            Ok(true) => {}
            other => return other.err().map(|error| Err(error.into())),
        }
        let line =
            reader.position().line() - 1 - record.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
        let cells = StringRecord::from_byte_record(record.clone())
            .ok()
            .filter(|cells| !cells.as_slice().contains(['\0', '\u{fffd}']));
        Some(
            cells
                .map(|cells| (line, cells))
                .ok_or_else(|| anyhow!("line {line} is not UTF-8 text; save the file again as \"CSV UTF-8\"")),
        )
    }))
}

/// Turns every kind of line end into a line feed, which is the only kind that the CSV reader counts.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, mut kept) = (self.inner.read(buffer)?, 0);
            for position in 0..read {
                let byte = buffer[position];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
