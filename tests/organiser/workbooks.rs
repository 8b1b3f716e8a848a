//! Rolls in xlsx and ods files.

use crate::{roll_files::Office, *};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};
use std::io::{Cursor, Write};

/// A title, a header on line 3 and two voters, and whatever `more` adds.
fn xlsx(more: impl FnOnce(&mut Worksheet)) -> Workbook {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me first").unwrap();
    let sheet = workbook.add_worksheet().set_name("Members").unwrap();
    sheet.write(0, 1, "Member no.").unwrap().write_row(2, 1, ["Voter ID", "Name", "District"]).unwrap();
    sheet.write(3, 1, 123_456_789_012_345_f64).unwrap().write(3, 2, " Zoë ").unwrap().write(3, 3, 7).unwrap();
    sheet.write(5, 1, "M-0042").unwrap().write(5, 3, "8").unwrap();
    sheet.write(5, 9, "a note beside the table").unwrap();
    more(sheet);
    workbook
}

fn bytes(mut workbook: Workbook) -> Vec<u8> {
    workbook.save_to_buffer().unwrap()
}

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// `row` and `cell` stand for the elements' long names. The header is on line 3.
fn ods(rows: &str) -> Vec<u8> {
    let rows = format!(
        "<row rows='2'><cell columns='1024'/></row><table:table-header-rows><row>\
        <cell><text:p>Voter ID</text:p></cell><cell><text:p>Name</text:p></cell><cell><text:p>District</text:p></cell>\
        </row></table:table-header-rows>{rows}<row rows='1048000'><cell columns='16384'/></row>"
    );
    let names = [("<row", "<table:table-row"), ("</row", "</table:table-row"), ("<cell", "<table:table-cell")];
    let more = [("</cell", "</table:table-cell"), (" rows=", " table:number-rows-repeated=")];
    let rows = names.iter().chain(&more).fold(rows, |rows, (short, long)| rows.replace(short, long));
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet><table:table table:name='Members'>{}\
        </table:table></office:spreadsheet></office:body></office:document-content>",
        rows.replace(" columns=", " table:number-columns-repeated=")
    );
    zipped(&[("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), ("content.xml", &content)])
}

#[tokio::test]
async fn an_xlsx_is_read_whatever_its_extension() {
    let office = Office::new().await;
    for name in ["roll.xlsx", "ROLL.XLSX", "roll.csv", "roll.ods", "roll"] {
        let read = office.read(name, bytes(xlsx(|_| ())), &[]).await;
        assert_eq!(read, "voter_id|name|district_id / 123456789012345|Zoë|7 / M-0042||8");
    }
}

#[tokio::test]
async fn two_rolls_in_one_workbook_need_a_choice() {
    let (office, mut workbook) = (Office::new().await, xlsx(|_| ()));
    workbook.add_worksheet().set_name("Former").unwrap().write_column(0, 0, ["voter_id", "9"]).unwrap();
    let file = bytes(workbook);
    assert_says(&office.import("roll.xlsx", &file, &[]).await, false, "[\"Members\", \"Former\"] each hold a roll");
    assert_says(&office.import("roll.xlsx", &file, &["--sheet", "Old"]).await, false, "no sheet \"Old\"");
    assert_eq!(office.read("roll.xlsx", &file, &["--sheet", "Former"]).await, "voter_id / 9");
}

#[tokio::test]
async fn mangled_and_far_away_cells_of_an_xlsx_are_named() {
    let workbook = xlsx(|sheet| {
        let (date, format) = (ExcelDateTime::from_ymd(2027, 3, 1).unwrap(), Format::new().set_num_format("d-mmm"));
        sheet.write(6, 1, 1_234_567_890_123_450_000_f64).unwrap().write_with_format(7, 1, &date, &format).unwrap();
        sheet.write(1_048_575, 16_383, "x").unwrap();
    });
    let output = Office::new().await.import("roll.xlsx", bytes(workbook), &[]).await;
    for cause in ["line 7: the voter id 1.23456789012345E+18", "line 8: the voter id 2027-03-01", "line 1048576: "] {
        assert_says(&output, false, cause);
    }
}

#[tokio::test]
async fn an_ods_is_read_by_its_values() {
    let file = ods("<row><cell office:value='1234'><text:p>1,234</text:p></cell>\
        <cell><office:annotation><text:p>ask</text:p></office:annotation>\
        <text:p>Zo&#235;<text:s/>&amp; <text:span>Bo</text:span></text:p><text:p>Wien</text:p></cell>\
        <cell office:value='7'/></row>\
        <row><cell><text:p>M-2</text:p></cell><cell office:value='8' columns='2'><text:p>8</text:p></cell></row>");
    let read = Office::new().await.read("roll.ods", file, &[]).await;
    assert_eq!(read, "voter_id|name|district_id / 1234|Zoë & Bo\nWien|7 / M-2|8|8");
}

#[tokio::test]
async fn repeats_in_an_ods_count_as_rows_and_are_bounded() {
    let office = Office::new().await;
    for (rows, cause) in [
        ("<row rows='2'><cell office:value='1' columns='3'/></row>", "line 5: voter 1 is a duplicate of line 4"),
        ("<row><cell office:date-value='2027-03-01'/></row>", "made it a date"),
        (
            "<row rows='999996'><cell/></row><row><cell columns='16000'/><cell office:value='1'/></row>",
            "line 1000000: ",
        ),
        ("<row rows='1000000'><cell office:value='1' columns='16000'/></row>", "too large to read as a workbook"),
        ("<row><cell office:value='1' columns='4000000000'/></row>", "more than 16384 columns"),
    ] {
        assert_says(&office.import("roll.ods", ods(rows), &[]).await, false, cause);
    }
}

#[tokio::test]
async fn a_broken_workbook_is_called_that() {
    let office = Office::new().await;
    for (file, cause) in [
        (bytes(xlsx(|_| ()))[..900].to_vec(), "damaged or incomplete"),
        (zipped(&[("roll.csv", "voter_id\n1\n")]), "unpack it"),
        (b"\xD0\xCF\x11\xE0 and no more".to_vec(), "if it has a password"),
    ] {
        assert_says(&office.import("roll.xlsx", file, &[]).await, false, cause);
    }
}
