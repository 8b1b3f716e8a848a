//! Output, progress, tables and questions.

use anyhow::{Result, ensure};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use jiff::{Timestamp, tz::TimeZone};
use parking_lot::Mutex;
use std::{
    io::{IsTerminal, Write},
    sync::Arc,
    time::{Duration, Instant},
};

/// Standard output was closed, as by `| head`. It ends a command without being a failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ReaderGone;

pub fn write(bytes: &[u8]) -> Result<()> {
    match std::io::stdout().write_all(bytes) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Err(ReaderGone.into()),
        outcome => Ok(outcome?),
    }
}

/// Prints a line of data.
macro_rules! say {
    ($($format:tt)*) => { $crate::cli::terminal::write((format!($($format)*) + "\n").as_bytes()) };
}
pub(super) use say;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
}

pub fn say_json(value: &impl serde::Serialize) -> Result<()> {
    say!("{}", serde_json::to_string_pretty(value)?)
}

/// Columns whose heading starts with `>` hold numbers, and are aligned to the right.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(headings.map(|heading| heading.trim_start_matches('>')))
        .add_rows(rows);
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 3));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub fn number(value: u64) -> String {
    HumanCount(value).to_string()
}

pub fn percent(part: u64, whole: u64) -> String {
    if whole == 0 { "-".to_owned() } else { format!("{:.2}%", 100.0 * part as f64 / whole as f64) }
}

/// In the election's own time zone, or else in UTC.
pub fn moment(at: Timestamp, zone: Option<&str>) -> String {
    let zone = zone.and_then(|zone| TimeZone::get(zone).ok()).unwrap_or(TimeZone::UTC);
    at.to_zoned_datetime(zone).strftime("%Y-%m-%d %H:%M %Z").to_string()
}

/// A bar on a terminal, and a line every few seconds elsewhere.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    last_line: Arc<Mutex<Instant>>,
}

impl Progress {
    pub fn new(label: &str, total: Option<u64>) -> Self {
        let template = if total.is_some() {
            "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left"
        } else {
            "{spinner} {msg} {human_pos}"
        };
        let bar = total.map_or_else(ProgressBar::new_spinner, ProgressBar::new).with_message(label.to_owned());
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), last_line: Arc::new(Instant::now().into()) }
    }

    pub fn label(&self, label: &'static str) {
        self.bar.set_message(label);
    }

    pub fn set(&self, done: u64) {
        self.bar.set_position(done);
        let mut last_line = self.last_line.lock();
        if self.bar.is_hidden() && last_line.elapsed() > Duration::from_secs(5) {
            *last_line = Instant::now();
            eprintln!("{} {}", self.bar.message(), number(done));
        }
    }

    pub fn advance(&self, by: usize) {
        self.set(self.bar.position() + by as u64);
    }
}

/// Asks on a terminal. Elsewhere only `--yes` confirms.
pub fn confirm(yes: bool, warning: &str) -> Result<()> {
    if yes {
        return Ok(());
    }
    ensure!(std::io::stdin().is_terminal(), "{warning} Pass --yes to go ahead.");
    eprint!("{warning} Type yes to go ahead: ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    ensure!(answer.trim().eq_ignore_ascii_case("yes"), "nothing was changed");
    Ok(())
}
