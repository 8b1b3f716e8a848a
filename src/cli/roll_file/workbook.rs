//! Spreadsheets, read cell by cell, so that memory follows what they hold and not how far they reach.

use super::{ods, table::Line};
use anyhow::{Context, Result, bail, ensure};
use calamine::{Cell, Data, DataRef, Reader, Xls, XlsOptions, Xlsb, Xlsx};
use csv::StringRecord;
use std::{
    fs::File,
    io::{BufReader, Read},
    path::Path,
};
use zip::ZipArchive;

/// Room for a full sheet of a million rows with a dozen columns.
const MEMORY: usize = 512 << 20;
const TOO_LARGE: &str = "it is too large to read as a workbook; save the roll's sheet as \"CSV UTF-8\"";

type Named = Vec<(String, Vec<Line>)>;

/// Collects the rows that are not empty, within `MEMORY`.
pub struct Sheets<'a> {
    wanted: Option<&'a str>,
    skipped: Vec<String>,
    sheets: Named,
    bytes: usize,
}

/// `None` for a text file. The content decides, because exports often have the wrong extension.
pub fn read(path: &Path, wanted: Option<&str>) -> Result<Option<Named>> {
    let mut start = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut start)?;
    let mut sheets = Sheets { wanted, skipped: Vec::new(), sheets: Vec::new(), bytes: 0 };
    match &start[..] {
        b"PK\x03\x04" => sheets.read_zipped(path)?,
        b"\xD0\xCF\x11\xE0" => sheets.read_xls(path).context("if it has a password, save it without one")?,
        _ => return Ok(None),
    }
    if let Some(wanted) = wanted {
        ensure!(!sheets.sheets.is_empty(), "it has no sheet {wanted:?}, only {:?}", sheets.skipped);
    }
    Ok(Some(sheets.sheets))
}

fn open(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path)?))
}

impl Sheets<'_> {
    fn read_zipped(&mut self, path: &Path) -> Result<()> {
        let mut archive = ZipArchive::new(open(path)?).context("the workbook is damaged or incomplete")?;
        ensure!(archive.decompressed_size().is_none_or(|size| size <= 4 * MEMORY as u128), TOO_LARGE);
        if archive.index_for_name("content.xml").is_some() {
            return ods::read(archive.by_name("content.xml")?, self);
        }
        if archive.index_for_name("xl/workbook.bin").is_some() {
            let mut workbook = Xlsb::new(open(path)?)?;
            for name in worksheets(&workbook) {
                if self.begin(&name) {
                    let mut cells = workbook.worksheet_cells_reader(&name)?;
                    self.add_cells(|| Ok(cells.next_cell()?))?;
                }
            }
            return Ok(());
        }
        let Ok(mut workbook) = Xlsx::new(open(path)?) else {
            bail!("it is an archive, but no readable xlsx or ods workbook; unpack it, or save it again as xlsx")
        };
        for name in worksheets(&workbook) {
            if self.begin(&name) {
                let mut cells = workbook.worksheet_cells_reader(&name)?;
                self.add_cells(|| Ok(cells.next_cell()?))?;
            }
        }
        Ok(())
    }

    fn read_xls(&mut self, path: &Path) -> Result<()> {
        let mut options = XlsOptions::default();
        options.max_cells = MEMORY / size_of::<Data>();
        let mut workbook = Xls::new_with_options(open(path)?, options)?;
        for name in worksheets(&workbook) {
            if self.begin(&name) {
                let range = workbook.worksheet_range(&name)?;
                let top = u64::from(range.start().unwrap_or_default().0) + 1;
                range
                    .used_cells()
                    .try_for_each(|(row, column, cell)| self.add(top + row as u64, column, &text(cell)))?;
            }
        }
        Ok(())
    }

    fn add_cells<'c>(&mut self, mut next: impl FnMut() -> Result<Option<Cell<DataRef<'c>>>>) -> Result<()> {
        while let Some(cell) = next()? {
            let (row, column) = cell.get_position();
            self.add(u64::from(row) + 1, column as usize, &text(&cell.get_value().clone().into()))?;
        }
        Ok(())
    }

    /// Starts a sheet, and says whether its cells are wanted.
    pub fn begin(&mut self, name: &str) -> bool {
        let wanted = self.wanted.is_none_or(|wanted| wanted == name);
        if wanted {
            self.sheets.push((name.to_owned(), Vec::new()));
        } else {
            self.skipped.push(name.to_owned());
        }
        wanted
    }

    /// Cells come in reading order. Lines count from 1, and columns from 0.
    pub fn add(&mut self, line: u64, column: usize, text: &str) -> Result<()> {
        let Some((_, lines)) = self.sheets.last_mut().filter(|_| !text.is_empty()) else { return Ok(()) };
        if lines.last().is_none_or(|(last, _)| *last != line) {
            ensure!(lines.last().is_none_or(|(last, _)| *last < line), "row {line} is out of order; save it again");
            lines.push((line, StringRecord::new()));
            self.bytes += 160;
        }
        let Some((_, cells)) = lines.last_mut() else { return Ok(()) };
        let gap =
            column.checked_sub(cells.len()).with_context(|| format!("row {line} is out of order; save it again"))?;
        self.bytes = self.bytes.saturating_add(gap.saturating_mul(8)).saturating_add(8 + text.len());
        ensure!(self.bytes <= MEMORY, TOO_LARGE);
        cells.extend(std::iter::repeat_n("", gap).chain([text]));
        Ok(())
    }

    /// Refuses at once what `add` would refuse in the end.
    pub fn expect(&self, cells: u64) -> Result<()> {
        ensure!(cells <= (MEMORY / 8) as u64, TOO_LARGE);
        Ok(())
    }
}

/// Without the sheets that hold only a chart.
fn worksheets(workbook: &impl Reader<BufReader<File>>) -> Vec<String> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    sheets.map(|sheet| sheet.name.clone()).collect()
}

pub fn text(cell: &Data) -> String {
    match cell {
        // Past 15 digits a spreadsheet has rounded the number. This is how it shows that, and an id so written is refused.
        Data::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+"),
        // With a time, so that a date is told from an id that only resembles one.
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, ..) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}")
        }
        Data::DateTimeIso(date) if !date.contains('T') => format!("{date}T00:00"),
        other => other.to_string(),
    }
}
