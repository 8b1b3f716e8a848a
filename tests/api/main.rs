//! The binary, through its routes and commands.

#[path = "../support/mod.rs"]
mod support;

mod assignments;
mod cosmos;
mod evidence;
mod formats;
mod listings;
mod operations;
mod sign_in;
mod voting;
