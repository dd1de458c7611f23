//! What users have stored: the first release's files, and the folders that hold results.

mod first_release;
mod folders;
#[path = "../support/mod.rs"]
mod support;
