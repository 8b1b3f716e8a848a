//! Group commit. Whatever arrives during one commit forms the next, so no timer adds delay.

use super::{
    Folder,
    append::append,
    assignments,
    roll::{self, Rolls},
};
use crate::{
    domain::{
        ids::{ElectionId, MemberKey},
        receipt::Receipt,
        seal::Sealed,
    },
    observe::Metrics,
    store::{Result, StoreError, Voter},
};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{
    Connection, Transaction, ffi,
    types::ValueRef::{Blob, Integer},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::{mpsc, oneshot};

const QUEUE: usize = 8_192;
const GROUP: usize = 2_048;
/// How long a failed commit counts against health. It lapses, or a server without traffic would never recover.
const UNHEALTHY: Duration = Duration::from_secs(5);

pub enum Change {
    Vote { election: ElectionId, voter: Voter, receipt: Receipt, sealed: Sealed },
    Complete { member: MemberKey, election: ElectionId, at: Timestamp },
}

type Reply = oneshot::Sender<Result<()>>;
type Task = Box<dyn FnOnce(&mut Desk) + Send>;

enum Job {
    Grouped(Change, Reply),
    /// Runs after the grouped changes that were queued before it.
    Alone(Task),
}

/// A row of the table `marks`.
struct Marks {
    first_ballot: i64,
    voters: Vec<[u8; 8]>,
}

#[derive(Default)]
struct Health {
    failed_at: Option<Instant>,
    /// After a failed fsync the file may not be what the kernel shows, so nothing more is acknowledged.
    sync_failed: bool,
}

pub struct Writer {
    queue: mpsc::Sender<Job>,
    health: Arc<Mutex<Health>>,
}

/// What the writer thread owns.
pub struct Desk {
    database: Connection,
    pub rolls: Arc<Rolls>,
    health: Arc<Mutex<Health>>,
    _folder: Folder,
}

fn stopped<T>(_: T) -> StoreError {
    StoreError::failed("the writer has stopped")
}

impl Writer {
    pub fn start(
        database: Connection,
        rolls: Arc<Rolls>,
        folder: Folder,
        metrics: Arc<Metrics>,
    ) -> std::io::Result<Self> {
        let health = Arc::<Mutex<Health>>::default();
        let mut desk = Desk { database, rolls, health: health.clone(), _folder: folder };
        let (thread, tasks) = std::sync::mpsc::channel::<Task>();
        std::thread::Builder::new()
            .name("writer".into())
            .spawn(move || tasks.iter().for_each(|task| task(&mut desk)))?;
        let (queue, jobs) = mpsc::channel(QUEUE);
        tokio::spawn(dispatch(jobs, thread, metrics));
        Ok(Self { queue, health })
    }

    pub fn is_healthy(&self) -> bool {
        let health = self.health.lock();
        !self.queue.is_closed() && !health.sync_failed && health.failed_at.is_none_or(|at| at.elapsed() > UNHEALTHY)
    }

    /// Returns after the fsync of the group that the change is in.
    pub async fn commit(&self, change: Change) -> Result<()> {
        let (reply, outcome) = oneshot::channel();
        self.queue
            .try_send(Job::Grouped(change, reply))
            .map_err(|_| StoreError::Refused("the queue is full".into()))?;
        outcome.await.map_err(stopped)?
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Desk) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, outcome) = oneshot::channel();
        let task = move |desk: &mut Desk| drop(reply.send(work(desk)));
        self.queue.send(Job::Alone(Box::new(task))).await.map_err(stopped)?;
        outcome.await.map_err(stopped)?
    }
}

/// Forms groups and hands out their replies inside the runtime, so that a group costs two wake-ups between threads
/// and not two for each vote.
async fn dispatch(mut queue: mpsc::Receiver<Job>, thread: std::sync::mpsc::Sender<Task>, metrics: Arc<Metrics>) {
    while let Some(first) = queue.recv().await {
        // Lets requests that have already arrived join this group.
        tokio::task::yield_now().await;
        let size = GROUP.min(1 + queue.len());
        let (mut changes, mut replies, mut tasks) = (Vec::with_capacity(size), Vec::with_capacity(size), Vec::new());
        for job in [first].into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok())).take(GROUP) {
            match job {
                Job::Grouped(change, reply) => {
                    changes.push(change);
                    replies.push(reply);
                }
                Job::Alone(task) => tasks.push(task),
            }
        }
        if !changes.is_empty() {
            metrics.commit_group(changes.len());
        }
        let (done, outcomes) = oneshot::channel();
        let sent = thread.send(Box::new(move |desk| {
            let _ = done.send(desk.commit_group(&changes));
            tasks.into_iter().for_each(|task| task(desk));
        }));
        let (Ok(()), Ok(outcomes)) = (sent, outcomes.await) else { return };
        replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| drop(reply.send(outcome)));
    }
}

impl Desk {
    /// Commits and syncs what `work` does, unless it fails.
    pub fn transaction<T>(&mut self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        if self.health.lock().sync_failed {
            return Err(StoreError::failed("the disk failed to sync; check it, then restart the server"));
        }
        let transaction = self.database.transaction()?;
        let outcome = work(&transaction).and_then(|value| {
            transaction.commit().inspect_err(|error| {
                let code = error.sqlite_error().map(|error| error.extended_code.get());
                self.health.lock().sync_failed |=
                    matches!(code, Some(ffi::SQLITE_IOERR_FSYNC | ffi::SQLITE_IOERR_DIR_FSYNC));
            })?;
            Ok(value)
        });
        if matches!(outcome, Err(StoreError::Refused(_) | StoreError::Failed(_))) {
            self.health.lock().failed_at = Some(Instant::now());
        }
        outcome
    }

    fn commit_group(&mut self, changes: &[Change]) -> Vec<Result<()>> {
        if changes.is_empty() {
            return Vec::new();
        }
        let (ids, marks) = self.number_ballots(changes);
        let written = self.transaction(|transaction| {
            let mut ballots = Vec::with_capacity(changes.len());
            for (change, id) in changes.iter().zip(&ids) {
                match (change, id) {
                    (Change::Vote { voter, receipt, sealed, .. }, Some(id)) => {
                        let [key, district, shard] = roll::columns(voter.key, voter.partition);
                        ballots.push([Integer(*id), key, district, shard, Blob(&receipt.0), Blob(sealed)]);
                    }
                    (Change::Vote { .. }, None) => {}
                    (Change::Complete { member, election, at }, _) => {
                        assignments::complete(transaction, *member, *election, *at)?
                    }
                }
            }
            append(transaction, "ballots", &ballots)?;
            let mut insert = transaction.prepare_cached("INSERT INTO marks VALUES (?, ?)")?;
            for marks in marks.values() {
                insert.execute((marks.first_ballot, marks.voters.as_flattened()))?;
            }
            Ok(())
        });
        if written.is_err() {
            return vec![written; changes.len()];
        }
        let mut rolls = self.rolls.write();
        for (election, marks) in marks {
            rolls.entry(election).and_modify(|roll| roll.mark(marks.first_ballot, &marks.voters));
        }
        let refused = |(change, id): (&Change, Option<i64>)| matches!(change, Change::Vote { .. }) && id.is_none();
        changes.iter().zip(ids).map(|one| if refused(one) { Err(StoreError::Conflict) } else { Ok(()) }).collect()
    }

    /// Gives a row id to each vote whose voter is unchanged and not earlier in this group.
    fn number_ballots(&self, changes: &[Change]) -> (Vec<Option<i64>>, HashMap<ElectionId, Marks>) {
        let (rolls, mut marks) = (self.rolls.read(), HashMap::default());
        let mut seen = HashSet::with_capacity_and_hasher(changes.len(), Default::default());
        let number = |change: &Change| {
            let Change::Vote { election, voter, .. } = change else { return None };
            let roll =
                rolls.get(election).filter(|roll| roll.is_unchanged(voter) && seen.insert((roll.number, voter.key)))?;
            let first_ballot = roll::id(roll.number, roll.last_ballot + 1);
            let marks = marks.entry(*election).or_insert(Marks { first_ballot, voters: Vec::new() });
            marks.voters.push(voter.key.0.to_le_bytes());
            Some(first_ballot + i64::try_from(marks.voters.len() - 1).ok()?)
        };
        (changes.iter().map(number).collect(), marks)
    }
}
