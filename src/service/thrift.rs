//! Giving freed memory back at once during bulk work, whose steps would otherwise add up to one high peak.
//! It is not the rule, because it slows votes by nearly a tenth and unsealing by a third.

use mimalloc::{option_get, option_set, sys::mi_option_purge_delay};
use parking_lot::Mutex;
use std::ffi::c_long;

/// How many guards there are, and the allocator's delay before the first of them.
static HELD: Mutex<(usize, c_long)> = Mutex::new((0, 0));

#[must_use]
pub struct Thrift(());

impl Thrift {
    pub fn begin() -> Self {
        mimalloc::collect(true);
        let (guards, usual_delay) = &mut *HELD.lock();
        if *guards == 0 {
            *usual_delay = option_get(mi_option_purge_delay);
            option_set(mi_option_purge_delay, 0);
        }
        *guards += 1;
        Self(())
    }
}

impl Drop for Thrift {
    fn drop(&mut self) {
        mimalloc::collect(true);
        let (guards, usual_delay) = &mut *HELD.lock();
        *guards -= 1;
        if *guards == 0 {
            option_set(mi_option_purge_delay, *usual_delay);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_delay_returns_with_the_last_guard() {
        let usual = option_get(mi_option_purge_delay);
        let (first, second) = (Thrift::begin(), Thrift::begin());
        drop(first);
        assert_eq!(option_get(mi_option_purge_delay), 0);
        drop(second);
        assert!(usual > 0 && option_get(mi_option_purge_delay) == usual);
    }
}
