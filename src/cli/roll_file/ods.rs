//! OpenDocument sheets. Calamine spells out every repeated and empty cell of these, which can take gigabytes.

use super::workbook::{self, Sheets};
use anyhow::{Context, Result, ensure};
use calamine::Data;
use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};
use std::io::{BufRead, BufReader, Read};

/// A value, its first column, and how many columns it fills.
type Run = (String, usize, usize);

fn attribute(tag: &BytesStart<'_>, name: &str) -> Result<Option<String>> {
    tag.try_get_attribute(name)?.map(|found| Ok(unescape(&found.value)?.into_owned())).transpose()
}

fn repeats(tag: &BytesStart<'_>, name: &str) -> Result<u32> {
    attribute(tag, name)?.map_or(Ok(1), |count| count.parse().with_context(|| format!("{name} is {count:?}")))
}

pub fn read(content: impl Read, sheets: &mut Sheets<'_>) -> Result<()> {
    let mut xml = Reader::from_reader(BufReader::new(content));
    xml.config_mut().expand_empty_elements = true;
    let (mut buffer, mut wanted, mut line) = (Vec::new(), false, 1);
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).context("the workbook is damaged, or has a password")? {
            Event::Start(tag) if tag.name().as_ref() == "table:table" => {
                (wanted, line) = (sheets.begin(&attribute(&tag, "table:name")?.unwrap_or_default()), 1);
            }
            Event::Start(tag) if wanted && tag.name().as_ref() == "table:table-row" => {
                let (rows, runs) = (u64::from(repeats(&tag, "table:number-rows-repeated")?), row(&mut xml)?);
                if let Some((_, first, count)) = runs.last() {
                    sheets.expect(rows.saturating_mul((first + count) as u64))?;
                    for line in line..line + rows {
                        for (text, first, count) in &runs {
                            (*first..first + count).try_for_each(|column| sheets.add(line, column, text))?;
                        }
                    }
                }
                line += rows;
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The cells that are not empty.
fn row(xml: &mut Reader<impl BufRead>) -> Result<Vec<Run>> {
    const COLUMNS: usize = 16_384;
    let (mut buffer, mut runs, mut column) = (Vec::new(), Vec::new(), 0);
    loop {
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) => {
                let count = repeats(&tag, "table:number-columns-repeated")? as usize;
                let text = cell(xml, &tag)?;
                if !text.is_empty() {
                    ensure!(column + count <= COLUMNS, "a row has more than {COLUMNS} columns");
                    runs.push((text, column, count));
                }
                column += count;
            }
            Event::End(_) => return Ok(runs),
            event => ensure!(event != Event::Eof, "the workbook is incomplete"),
        }
        buffer.clear();
    }
}

fn cell(xml: &mut Reader<impl BufRead>, start: &BytesStart<'_>) -> Result<String> {
    let (mut buffer, mut text, mut depth) = (Vec::new(), String::new(), 0);
    loop {
        match xml.read_event_into(&mut buffer)? {
            // Comments and drawings are no part of the value.
            Event::Start(tag) if !tag.name().as_ref().starts_with("text:") => {
                xml.read_to_end_into(tag.name(), &mut Vec::new())?;
            }
            Event::Start(tag) => {
                depth += 1;
                match tag.name().as_ref() {
                    "text:p" | "text:line-break" if !text.is_empty() => text.push('\n'),
                    "text:s" | "text:tab" => text.push(' '),
                    _ => {}
                }
            }
            Event::Text(part) if depth > 0 => text += &part.xml10_content(),
            Event::GeneralRef(entity) => text += &unescape(&format!("&{};", &*entity))?,
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            event => ensure!(event != Event::Eof, "the workbook is incomplete"),
        }
        buffer.clear();
    }
    // What a number or a date shows depends on its format; its value does not.
    Ok(match (attribute(start, "office:value")?, attribute(start, "office:date-value")?) {
        (Some(number), _) => workbook::text(&Data::Float(number.parse()?)),
        (_, Some(date)) => workbook::text(&Data::DateTimeIso(date)),
        _ if text.is_empty() => attribute(start, "office:string-value")?.unwrap_or_default(),
        _ => text,
    })
}
