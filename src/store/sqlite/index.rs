//! A map from voter to a 32-bit slot, at 12 bytes a voter. A hash table would take nearly twice that.

use crate::domain::ids::VoterKey;

/// Buckets split in two once they average this many entries.
const BUCKET: usize = 256;
/// Buckets grow by this many entries at a time, since doubling would leave a quarter of the memory unused.
const GROWTH: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    scattered: u64,
    slot: u32,
}

/// Entries are sorted by their scattered key, and its top bits choose the bucket.
pub struct VoterIndex {
    buckets: Vec<Vec<Entry>>,
    len: usize,
}

impl VoterIndex {
    pub fn with_capacity(voters: usize) -> Self {
        Self { buckets: vec![Vec::new(); voters.div_ceil(BUCKET).next_power_of_two()], len: 0 }
    }

    /// The bucket, and where in it the key is or belongs.
    fn search(&self, key: VoterKey) -> (usize, Result<usize, usize>) {
        let scale = |fraction: u64, count: usize| {
            let product = u128::from(fraction) * count as u128;
            #[expect(clippy::cast_possible_truncation, reason = "splits the product into its halves")]
            ((product >> 64) as usize, product as u64)
        };
        let wanted = key.scattered();
        let (bucket, rest) = scale(wanted, self.buckets.len());
        let entries = &self.buckets[bucket];
        // Keys are spread evenly, so the walk from this guess is short and touches one or two cache lines.
        let mut at = scale(rest, entries.len()).0;
        while at > 0 && entries[at - 1].scattered >= wanted {
            at -= 1;
        }
        while entries.get(at).is_some_and(|entry| entry.scattered < wanted) {
            at += 1;
        }
        (bucket, if entries.get(at).is_some_and(|entry| entry.scattered == wanted) { Ok(at) } else { Err(at) })
    }

    pub fn get(&self, key: VoterKey) -> Option<u32> {
        let (bucket, at) = self.search(key);
        Some(self.buckets[bucket][at.ok()?].slot)
    }

    /// Returns the slot that the voter had before.
    pub fn insert(&mut self, key: VoterKey, slot: u32) -> Option<u32> {
        let (bucket, at) = self.search(key);
        let entries = &mut self.buckets[bucket];
        let at = match at {
            Ok(at) => return Some(std::mem::replace(&mut entries[at].slot, slot)),
            Err(at) => at,
        };
        if entries.len() == entries.capacity() {
            entries.reserve_exact(GROWTH);
        }
        entries.insert(at, Entry { scattered: key.scattered(), slot });
        self.len += 1;
        if self.len > self.buckets.len() * BUCKET {
            self.split();
        }
        None
    }

    fn split(&mut self) {
        let bit = 1 << (63 - self.buckets.len().ilog2());
        let halves = |entries: Vec<Entry>| {
            let (low, high) = entries.split_at(entries.partition_point(|entry| entry.scattered & bit == 0));
            [low.to_vec(), high.to_vec()]
        };
        self.buckets = std::mem::take(&mut self.buckets).into_iter().flat_map(halves).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    #[test]
    fn behaves_like_a_map_through_many_splits() {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut index, mut model) = (VoterIndex::with_capacity(0), std::collections::HashMap::new());
        for slot in 0..40_000 {
            let key = VoterKey(if rng.random() { rng.random_range(0..20_000) } else { rng.random() });
            assert_eq!(index.get(key), model.get(&key).copied());
            assert_eq!(index.insert(key, slot), model.insert(key, slot));
        }
        assert!(model.iter().all(|(key, slot)| index.get(*key) == Some(*slot)));
    }
}
