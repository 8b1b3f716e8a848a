//! The embedded store: SQLite in one folder, used by one process.

mod assignments;
mod ballot_box;
mod documents;
mod index;
mod roll;
mod runs;
mod writer;

use super::{FORMAT, Result, Store, StoreError};
use crate::observe::Metrics;
use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use roll::Rolls;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tokio::sync::Mutex;
use writer::Writer;

const DATABASE: &str = "votum.db";
/// "Votm", by which a Votum database is told from other SQLite files.
const APPLICATION_ID: i32 = 0x566F_746D;

pub struct SqliteStore {
    folder: PathBuf,
    rolls: Arc<Rolls>,
    writer: Writer,
    reader: Arc<Mutex<Connection>>,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Refused(error.to_string()),
            _ => Self::failed(error),
        }
    }
}

/// The right to use a data folder. The voted set is in memory, so a second writer could take a second ballot.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn lock(path: &Path) -> anyhow::Result<Self> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let lock = builder.recursive(true).create(path).and_then(|()| File::create(path.join("lock")));
        let lock = lock.with_context(|| format!("cannot use {} as the data folder (VOTUM_DATA)", path.display()))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => bail!("another votum server is using the data folder {}", path.display()),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }

    pub fn has_database(&self) -> bool {
        self.path.join(DATABASE).exists()
    }

    /// Makes a backup this folder's database. It never replaces one, since that would drop later ballots.
    pub fn restore(&self, backup: &Path) -> anyhow::Result<()> {
        let occupied = self.has_database() || self.path.join(format!("{DATABASE}-wal")).exists();
        ensure!(!occupied, "{} already holds a database; restore into an empty folder", self.path.display());
        let mut copy = tempfile::NamedTempFile::new_in(&self.path)?;
        std::io::copy(&mut File::open(backup)?, &mut copy)?;
        let database = Connection::open(copy.path())?;
        ensure!(check_format(&database)?, "it is empty");
        let verdict: String = database.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        ensure!(verdict == "ok", "it is damaged: {verdict}");
        drop(database);
        copy.as_file().sync_all()?;
        copy.persist_noclobber(self.path.join(DATABASE))?;
        Ok(())
    }
}

/// Returns whether the database has been set up.
fn check_format(database: &Connection) -> anyhow::Result<bool> {
    let number = |query| database.query_row(query, [], |row| row.get::<_, i64>(0));
    if number("SELECT count(*) FROM sqlite_schema")? == 0 {
        return Ok(false);
    }
    ensure!(number("PRAGMA application_id")? == i64::from(APPLICATION_ID), "it is not a Votum database");
    let format = number("PRAGMA user_version")?;
    ensure!(format <= FORMAT.into(), "it has format {format}, and this votum reads up to {FORMAT}; use a newer votum");
    Ok(true)
}

fn open_writer(path: &Path) -> anyhow::Result<Connection> {
    let database = Connection::open(path)?;
    let exists = check_format(&database)?;
    // FULL syncs the log at every commit. On macOS only `fullfsync` reaches the disk.
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864",
    )?;
    // Votes wait for a checkpoint, so many short ones serve them better than the default's few long ones.
    database.pragma_update(None, "wal_autocheckpoint", 300)?;
    if !exists {
        let schema = include_str!("schema.sql");
        database.execute_batch(&format!(
            "BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"
        ))?;
    }
    Ok(database)
}

fn open_reader(folder: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(folder.join(DATABASE), flags)?;
    database.busy_timeout(Duration::from_secs(2))?;
    Ok(database)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(StoreError::failed)?
}

impl SqliteStore {
    /// Reads every roll into memory, so it blocks for a while. It must be called within a Tokio runtime.
    pub fn open(folder: Folder, metrics: Arc<Metrics>) -> anyhow::Result<Self> {
        let (path, file) = (folder.path.clone(), folder.path.join(DATABASE));
        let open = || -> anyhow::Result<Self> {
            let database = open_writer(&file)?;
            let rolls = Arc::new(roll::load(&database)?);
            let reader = Arc::new(Mutex::new(open_reader(&path)?));
            let writer = Writer::start(database, rolls.clone(), folder, metrics)?;
            Ok(Self { folder: path, rolls, writer, reader })
        };
        open().with_context(|| format!("cannot open {}", file.display()))
    }

    /// Runs a short query. All of these share one connection.
    async fn query<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let reader = self.reader.clone().lock_owned().await;
        blocking(move || work(&reader)).await
    }

    /// Runs a long query on a connection of its own.
    async fn long_query<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder.clone();
        blocking(move || work(&open_reader(&folder)?)).await
    }
}

#[async_trait]
impl Store for SqliteStore {
    fn is_shared(&self) -> bool {
        false
    }

    fn is_healthy(&self) -> bool {
        self.writer.is_healthy()
    }

    async fn backup(&self) -> Result<Option<File>> {
        let copy = tempfile::NamedTempFile::new_in(&self.folder).map_err(StoreError::failed)?;
        self.long_query(move |database| {
            database.execute("VACUUM INTO ?", [copy.path().to_string_lossy()])?;
            Ok(Some(copy.into_file()))
        })
        .await
    }
}
