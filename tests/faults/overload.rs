//! More votes than the store can take. The tests check how they are refused; the benchmarks also how many get in.

use crate::{
    proxy::status,
    support::{Backend, Election, Reply, Server, Site},
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{task::JoinSet, time::sleep_until};

/// Request units, as Microsoft's documentation gives them for a read and for this batch.
const READ: u32 = 1;
const BATCH: u32 = 15;

#[derive(Clone, Copy, Debug)]
enum Limit {
    /// A budget of request units for each second, and 429 beyond it.
    Throttles,
    /// No refusals: calls wait their turn.
    Queues,
}

/// Limits the ballots' container to `capacity` votes a second.
fn limit(site: &Site, limit: Limit, capacity: u32) {
    let (budget, began) = (capacity * (READ + BATCH), Instant::now());
    let (spent, free_at) = (Mutex::new((0, 0)), Mutex::new(began));
    site.intercept(move |call, emulator| {
        let (cost, now) = (if call.is_batch() { BATCH } else { READ }, Instant::now());
        let turn = match limit {
            _ if !call.is_to_ballot_box() => Ok(now),
            Limit::Throttles => {
                let (mut spent, elapsed) = (spent.lock(), began.elapsed());
                let units = cost + if spent.0 == elapsed.as_secs() { spent.1 } else { 0 };
                *spent = (elapsed.as_secs(), units);
                if units <= budget { Ok(now) } else { Err(1_000 - elapsed.subsec_millis()) }
            }
            Limit::Queues => {
                let mut free_at = free_at.lock();
                *free_at = now.max(*free_at) + Duration::from_secs(1) * cost / budget;
                Ok(*free_at)
            }
        };
        async move {
            match turn {
                Ok(turn) => {
                    sleep_until(turn.into()).await;
                    emulator.execute(call).await
                }
                Err(wait) => {
                    let mut reply = status(429);
                    reply.headers_mut().insert("x-ms-retry-after-ms", wait.into());
                    reply
                }
            }
        }
    });
}

#[derive(Default)]
struct Figures {
    /// When each 204 came.
    accepted: Vec<Instant>,
    shed: usize,
    slowest: Duration,
}

impl Figures {
    fn rate(&self, from: Instant, seconds: u32) -> f64 {
        let window = from..from + Duration::from_secs(seconds.into());
        self.accepted.iter().filter(|&at| window.contains(at)).count() as f64 / f64::from(seconds)
    }
}

struct Load {
    server: Server,
    election: Election,
}

impl Load {
    async fn new(backend: Backend, voters: usize) -> Self {
        let server = Site::with_partitions(backend, voters / 100).await.serve().await;
        Self { election: server.open_election(voters, voters / 100).await, server }
    }

    fn vote(&self, voter: usize, figures: &Arc<Mutex<Figures>>) -> impl Future<Output = ()> + use<> {
        let (election, figures) = (&self.election, figures.clone());
        let request = self.server.vote_request(&election.id, &election.codes[voter], &election.choice(0, None));
        async move {
            let sent = Instant::now();
            let reply = Reply::to(request).await;
            let mut figures = figures.lock();
            figures.slowest = figures.slowest.max(sent.elapsed());
            match (reply.status, reply.header("retry-after")) {
                (204, _) => figures.accepted.push(Instant::now()),
                (503, "1") => figures.shed += 1,
                _ => panic!("neither accepted nor shed: {}", reply.verdict()),
            }
        }
    }

    /// Sends votes at a fixed rate, whatever the answers, and checks the listings ten times a second.
    async fn offer(&self, voters: Range<usize>, rate: u32) -> Figures {
        let (figures, began, mut tasks) = (Arc::default(), Instant::now(), JoinSet::new());
        for (sent, voter) in (0..).zip(voters) {
            sleep_until((began + Duration::from_secs(1) * sent / rate).into()).await;
            tasks.spawn(self.vote(voter, &figures));
            if sent % (rate / 10) == 0 {
                for path in ["/health", "/election", &format!("/election/{}/party", self.election.id)] {
                    let request = self.server.request(reqwest::Method::GET, path);
                    tasks.spawn(async { assert_eq!(Reply::to(request).await.verdict(), "200") });
                }
            }
        }
        tasks.join_all().await;
        std::mem::take(&mut *figures.lock())
    }

    fn resident_megabytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.process.id().unwrap())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1_024
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn under_throttling_votes_are_shed_and_listings_are_served() {
    let load = Load::new(Backend::Cosmos, 300).await;
    limit(&load.server, Limit::Throttles, 20);
    let figures = load.offer(0..300, 100).await;
    assert!(figures.shed > 0 && !figures.accepted.is_empty());

    load.server.stop_intercepting();
    assert!(load.server.result(&load.election.id).await["ballots"].as_u64().unwrap() >= figures.accepted.len() as u64);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "a benchmark"]
async fn benchmark_cosmos_at_three_times_capacity() {
    const CAPACITY: u32 = 300;
    const SECONDS: u32 = 10;
    const LOADS: [u32; 4] = [1, 3, 3, 3];
    rlimit::increase_nofile_limit(16_384).unwrap();
    for kind in [Limit::Throttles, Limit::Queues] {
        let load = Load::new(Backend::Cosmos, (CAPACITY * SECONDS * LOADS.iter().sum::<u32>()) as usize).await;
        limit(&load.server, kind, CAPACITY);
        let mut next = 0;
        for times in LOADS {
            let (began, voters) = (Instant::now(), next..next + (times * CAPACITY * SECONDS) as usize);
            next = voters.end;
            let figures = load.offer(voters, times * CAPACITY).await;
            // The first seconds fill the queues, and would flatter the rate.
            let (rate, memory) = (figures.rate(began + Duration::from_secs(4), SECONDS - 4), load.resident_megabytes());
            let Figures { shed, slowest, .. } = figures;
            println!("{kind:?} at {times}x: {rate:.0} accepted/s, {shed} shed, slowest {slowest:.2?}, {memory} MB");
            assert!(rate >= 0.8 * f64::from(CAPACITY) && slowest < Duration::from_secs(5));
        }
    }
}

/// One machine cannot offer this store three times what it takes, so the number of waiting voters is raised instead.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "a benchmark"]
async fn benchmark_embedded_with_ever_more_connections() {
    const VOTES: usize = 60_000;
    const CONNECTIONS: [usize; 4] = [256, 768, 2_304, 2_304];
    rlimit::increase_nofile_limit(16_384).unwrap();
    let load = Load::new(Backend::Embedded, VOTES * CONNECTIONS.len()).await;
    for (round, connections) in CONNECTIONS.into_iter().enumerate() {
        let (figures, began) = (Arc::default(), Instant::now());
        let votes =
            stream::iter(round * VOTES..(round + 1) * VOTES).map(|voter| tokio::spawn(load.vote(voter, &figures)));
        votes.buffer_unordered(connections).for_each(async |vote| vote.unwrap()).await;
        let Figures { accepted, shed, slowest } = &*figures.lock();
        let (rate, memory) = (accepted.len() as f64 / began.elapsed().as_secs_f64(), load.resident_megabytes());
        println!("{connections} connections: {rate:.0} accepted/s, {shed} shed, slowest {slowest:.2?}, {memory} MB");
        assert!(*slowest < Duration::from_secs(5));
    }
}
