//! A thread that does a vehicle's writing, so that a slow card delays no order.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
    thread::{self, JoinHandle},
};

use peakflock_core::{Error, Result, failed};

use crate::folder::{set_aside, write_whole};

pub(super) enum Chore {
    Row(String),
    /// Gives the bytes of the state. A later one replaces it, if that comes before it is written.
    State(Box<dyn FnOnce() -> Vec<u8> + Send>),
    NewLog,
}

/// The log of readings and the state.
pub(super) struct Files {
    /// Where an old log is set aside.
    pub(super) folder: PathBuf,
    pub(super) log: PathBuf,
    pub(super) header: String,
    pub(super) state: PathBuf,
}

pub(super) struct Disk {
    chores: Arc<Mutex<Vec<Chore>>>,
    worker: Option<(mpsc::SyncSender<()>, JoinHandle<Result<()>>)>,
}

impl Disk {
    /// Goes on with the log if it `is_resumed`, and otherwise empties it.
    pub(super) fn start(files: Files, is_resumed: bool) -> Result<Self> {
        let mut log = files.open_log(is_resumed)?;
        let chores = Arc::<Mutex<Vec<Chore>>>::default();
        let (bell, rings) = mpsc::sync_channel(1);
        let shared = chores.clone();
        // A full card is no reason to stop a vehicle far from home, so the first fault is kept for the end.
        let work = move || {
            let batches =
                rings.into_iter().map(|()| std::mem::take(&mut *shared.lock().expect("no holder panics")));
            let mut faults =
                batches.flatten().filter_map(|chore| files.carry_out(chore, &mut log).err()).fuse();
            let first = faults.next().inspect(|error| tracing::error!("{error}; flying on"));
            faults.for_each(drop);
            first.map_or(Ok(()), Err)
        };
        Ok(Self { chores, worker: Some((bell, thread::spawn(work))) })
    }

    pub(super) fn add(&self, chore: Chore) {
        let mut chores = self.chores.lock().expect("no holder panics");
        if matches!(chore, Chore::State(_)) {
            chores.retain(|waiting| !matches!(waiting, Chore::State(_)));
        }
        chores.push(chore);
        // If the bell has been rung already, that will do.
        self.worker.iter().for_each(|(bell, _)| _ = bell.try_send(()));
    }

    /// Waits for all that has been added.
    pub(super) fn finish(&mut self) -> Result<()> {
        let Some((bell, thread)) = self.worker.take() else { return Ok(()) };
        drop(bell);
        thread.join().expect("writing does not panic")
    }
}

impl Files {
    fn carry_out(&self, chore: Chore, log: &mut File) -> Result<()> {
        match chore {
            // One write for each row, so that killing the process tears none.
            Chore::Row(row) => log.write_all(row.as_bytes()).map_err(|error| self.cannot_log(error)),
            Chore::State(bytes) => {
                log.sync_data().map_err(|error| self.cannot_log(error))?;
                write_whole(&self.state, |file| file.write_all(&bytes()))
            }
            Chore::NewLog => {
                set_aside(&self.log, &self.folder).map_err(|error| self.cannot_log(error))?;
                self.open_log(false).map(|new| *log = new)
            }
        }
    }

    fn open_log(&self, is_resumed: bool) -> Result<File> {
        let open = || {
            let mut log = File::options().read(true).append(true).create(true).open(&self.log)?;
            if drop_torn_line(&log)? == 0 || !is_resumed {
                log.set_len(0)?;
                log.write_all(self.header.as_bytes())?;
            }
            Ok(log)
        };
        open().map_err(|error| self.cannot_log(error))
    }

    fn cannot_log(&self, error: io::Error) -> Error {
        failed(format!("cannot write {}: {error}", self.log.display()))
    }
}

/// Cuts off a last line that a loss of power left unfinished, and gives the length that is left.
fn drop_torn_line(log: &File) -> io::Result<u64> {
    let mut reader = BufReader::new(log);
    let mut line = Vec::new();
    let mut length = 0;
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        length += line.len() as u64;
        line.clear();
    }
    log.set_len(length)?;
    Ok(length)
}
