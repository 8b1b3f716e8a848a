//! Which mails have gone out, so that a mailing can resume. It holds digests, and no code, name or address.

use crate::domain::ids::ElectionId;
use anyhow::{Context, Result, bail, ensure};
use std::{
    fs::{File, TryLockError},
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

/// Stands for one mail. A new code or another address makes it a different one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mark(u128);

impl Mark {
    /// Round 0 is the invitation, and reminders count from 1.
    pub fn new(round: u32, code: &str, address: &str) -> Self {
        let mail = format!("{round}\n{code}\n{}", address.to_lowercase());
        let mut digest = [0; 16];
        digest.copy_from_slice(&blake3::derive_key("votum mail journal", mail.as_bytes())[..16]);
        Self(u128::from_be_bytes(digest))
    }

    fn parse(line: &[u8]) -> Option<Self> {
        u128::from_str_radix(str::from_utf8(line).ok()?.trim(), 16).ok().map(Self)
    }
}

pub type Marks = foldhash::HashSet<Mark>;

pub struct Journal {
    path: PathBuf,
    file: File,
}

fn header(election: ElectionId) -> String {
    format!("Votum mail journal of election {election}")
}

fn marks(file: &File, election: ElectionId) -> Result<Marks> {
    let (mut reader, expected, mut first) = (BufReader::new(file), header(election), Vec::new());
    reader.by_ref().take(expected.len() as u64).read_to_end(&mut first)?;
    ensure!(first.is_empty() || first == expected.as_bytes(), "it is not this election's journal");
    // A line that a crash cut short matches no mail, and that mail is sent again.
    reader
        .split(b'\n')
        .filter_map(|line| line.map(|line| Mark::parse(&line)).transpose())
        .map(|mark| Ok(mark?))
        .collect()
}

fn context(path: &Path) -> String {
    format!("cannot use the journal {} (--journal)", path.display())
}

impl Journal {
    /// For a preview, which changes nothing.
    pub fn read(path: &Path, election: ElectionId) -> Result<Marks> {
        let read = || if path.exists() { marks(&File::open(path)?, election) } else { Ok(Marks::default()) };
        read().with_context(|| context(path))
    }

    /// Holds a lock, since two mailings at once would both write to everyone.
    pub fn open(path: &Path, election: ElectionId) -> Result<(Self, Marks)> {
        let open = || {
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let mut file = options.read(true).append(true).create(true).open(path)?;
            ensure!(file.metadata()?.is_file(), "it is not a regular file");
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => bail!("another mailing is running"),
                locked => locked?,
            }
            let marks = marks(&file, election)?;
            if file.metadata()?.len() == 0 {
                file.write_all(header(election).as_bytes())?;
            }
            Ok((Self { path: path.to_owned(), file }, marks))
        };
        open().with_context(|| context(path))
    }

    /// Unbuffered, so that it outlives a kill. The line break comes first, to end a line that was cut short.
    pub fn add(&mut self, Mark(mark): Mark) -> Result<()> {
        self.file.write_all(format!("\n{mark:032x}").as_bytes()).with_context(|| context(&self.path))
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().with_context(|| context(&self.path))
    }
}
