//! Key files, and the `key` command that makes one.

use std::{
    fs,
    io::{ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use peakflock_core::{Result, bad_input};
use peakflock_net::Key;

use super::output;

const MAX_KEY_BYTES: u64 = 4096;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  peakflock key swarm.key    then copy the file to every machine")]
pub(super) struct Args {
    /// Where to write the key; a key that is already there is kept
    file: PathBuf,
}

pub(super) fn execute(Args { file }: Args) -> Result<()> {
    let cannot = |error| bad_input(format!("cannot write the key {}: {error}", file.display()));
    if !file.exists() {
        // A temporary file is for its owner's eyes only, and nobody can read it half written.
        let mut partial = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file)).map_err(cannot)?;
        writeln!(partial, "{}", Key::new_secret())
            .and_then(|()| partial.as_file().sync_all())
            .map_err(cannot)?;
        match partial.persist_noclobber(&file) {
            Ok(_) => return output::print(format_args!("Wrote a new key to {}", file.display())),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {}
            Err(failed) => return Err(cannot(failed.error)),
        }
    }
    read(&file)?;
    output::print(format_args!("Kept the key that is already in {}", file.display()))
}

#[derive(clap::Args, Clone, Default)]
pub(super) struct KeyFile {
    /// A file that holds the shared key; needed to listen beyond loopback
    #[arg(long, env = "PEAKFLOCK_KEY_FILE", value_name = "FILE")]
    pub(super) key_file: Option<PathBuf>,
}

impl KeyFile {
    pub(super) fn load(&self) -> Result<Key> {
        self.key_file.as_deref().map_or_else(|| Ok(Key::default()), read)
    }
}

fn read(path: &Path) -> Result<Key> {
    let read = || -> Result<Key> {
        let mut contents = Vec::new();
        if fs::File::open(path)?.take(MAX_KEY_BYTES + 1).read_to_end(&mut contents)? as u64 > MAX_KEY_BYTES {
            return Err(bad_input(format!("a key has at most {MAX_KEY_BYTES} bytes")));
        }
        Ok(Key::from_secret(&contents)?)
    };
    read().map_err(|cause| bad_input(format!("cannot use the key {}: {cause}", path.display())))
}
