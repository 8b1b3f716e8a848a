//! Votum: online voting for party-list elections. `docs/architecture.md` is the map.
//!
//! Imports point one way: `cli` to `http` and `web`, to `service`, to `store`, to `domain`.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::cast_possible_truncation)]

pub mod cli;
pub mod domain;
pub mod http;
pub mod observe;
pub mod service;
pub mod store;
pub mod web;
