//! A map from voter to a 32-bit slot, at 12 bytes a voter. A hash table would take nearly twice that.

use crate::domain::ids::VoterKey;
use std::{
    alloc::System,
    hint::{black_box, select_unpredictable},
};

/// New voters join the sorted array once they are this fraction of it, which keeps the work per voter constant.
const RECENT_SHARE: usize = 48;
const RECENT_AT_LEAST: usize = 4_096;
/// Keys are spread evenly, so this many bring a guess within a cache line or two of a key's place.
const CORRECTIONS: usize = 2;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    scattered: u64,
    slot: u32,
}

pub struct VoterIndex {
    /// From the system's allocator, which grows a large block without copying it, and so without needing it twice.
    sorted: allocator_api2::vec::Vec<Entry, System>,
    recent: foldhash::HashMap<u64, u32>,
}

impl Default for VoterIndex {
    fn default() -> Self {
        Self { sorted: allocator_api2::vec::Vec::new_in(System), recent: Default::default() }
    }
}

/// About how many entries a range of this many keys holds.
#[expect(clippy::cast_possible_truncation, reason = "the result is below the length")]
fn span(entries: &[Entry], keys: u64) -> usize {
    ((u128::from(keys) * entries.len() as u128) >> 64) as usize
}

/// A better guess at a key's place than `at`.
fn correct(entries: &[Entry], at: usize, wanted: u64) -> usize {
    let found = entries[at].scattered;
    let step = span(entries, found.abs_diff(wanted));
    select_unpredictable(found < wanted, (at + step).min(entries.len() - 1), at.saturating_sub(step))
}

/// Where a key is or belongs.
fn search(entries: &[Entry], wanted: u64) -> Result<usize, usize> {
    if entries.is_empty() {
        return Err(0);
    }
    let at = (0..CORRECTIONS).fold(span(entries, wanted), |at, _| correct(entries, at, wanted));
    // Doubling steps bound the cost even where keys cluster.
    let (mut low, mut high, mut step) = (at, at, 1);
    while low > 0 && entries[low].scattered > wanted {
        (high, low, step) = (low, low.saturating_sub(step), step * 2);
    }
    while high + 1 < entries.len() && entries[high].scattered < wanted {
        (low, high, step) = (high, (high + step).min(entries.len() - 1), step * 2);
    }
    entries[low..=high].binary_search_by_key(&wanted, |entry| entry.scattered).map(|at| low + at).map_err(|at| low + at)
}

/// An index that is being filled at start.
#[derive(Default)]
pub struct Unsorted(VoterIndex);

impl Unsorted {
    /// For a voter who is not in it.
    pub fn push(&mut self, key: VoterKey, slot: u32) {
        self.0.sorted.push(Entry { scattered: key.scattered(), slot });
    }

    pub fn sort(mut self) -> VoterIndex {
        self.0.sorted.sort_unstable_by_key(|entry| entry.scattered);
        self.0
    }
}

impl VoterIndex {
    /// Brings a run of voters' entries into the processor's cache. Taking each step for all of them at once lets the
    /// misses overlap, and then their searches take half as long.
    pub fn warm(&self, keys: impl Iterator<Item = VoterKey>) {
        let entries = &self.sorted[..];
        if !entries.is_empty() {
            let mut guesses: Vec<_> = keys.map(VoterKey::scattered).map(|key| (span(entries, key), key)).collect();
            for _ in 0..=CORRECTIONS {
                black_box(guesses.iter().fold(0, |all, &(at, _)| all ^ entries[at].scattered));
                guesses.iter_mut().for_each(|(at, wanted)| *at = correct(entries, *at, *wanted));
            }
        }
    }

    pub fn get(&self, key: VoterKey) -> Option<u32> {
        let key = key.scattered();
        search(&self.sorted, key).ok().map(|at| self.sorted[at].slot).or_else(|| self.recent.get(&key).copied())
    }

    pub fn get_mut(&mut self, key: VoterKey) -> Option<&mut u32> {
        match search(&self.sorted, key.scattered()) {
            Ok(at) => Some(&mut self.sorted[at].slot),
            Err(_) => self.recent.get_mut(&key.scattered()),
        }
    }

    /// For a voter who is not in the index.
    pub fn add(&mut self, key: VoterKey, slot: u32) {
        self.recent.insert(key.scattered(), slot);
        if self.recent.len() >= RECENT_AT_LEAST.max(self.sorted.len() / RECENT_SHARE) {
            self.merge();
        }
    }

    /// From the back, so that each entry moves once.
    fn merge(&mut self) {
        let mut new: Vec<_> = self.recent.drain().map(|(scattered, slot)| Entry { scattered, slot }).collect();
        new.sort_unstable_by_key(|entry| entry.scattered);
        let mut end = self.sorted.len();
        self.sorted.extend_from_slice(&new);
        for (before, entry) in new.into_iter().enumerate().rev() {
            let above = self.sorted[..end].iter().rev().take_while(|old| old.scattered > entry.scattered).count();
            self.sorted.copy_within(end - above..end, end - above + before + 1);
            end -= above;
            self.sorted[end + before] = entry;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    #[test]
    fn behaves_like_a_map_through_many_merges() {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut index, mut model) = (VoterIndex::default(), std::collections::HashMap::new());
        for slot in 0..60_000 {
            // Multiples of a Fibonacci number are the keys that scatter worst.
            let key = VoterKey(
                [rng.random_range(0..9_000), rng.random_range(0..9_000) * 102_334_155, rng.random()][slot as usize % 3],
            );
            index.warm([key, VoterKey(0), VoterKey(u64::MAX)].into_iter());
            assert_eq!(index.get(key), model.insert(key, slot));
            match index.get_mut(key) {
                Some(known) => *known = slot,
                None => index.add(key, slot),
            }
        }
        let mut rebuilt = Unsorted::default();
        model.iter().for_each(|(key, slot)| rebuilt.push(*key, *slot));
        let rebuilt = rebuilt.sort();
        assert!(model.iter().all(|(key, slot)| index.get(*key) == Some(*slot) && rebuilt.get(*key) == Some(*slot)));
    }
}
