//! Child processes that never outlive their parent, and the event loop that every role runs on.

use std::{
    env,
    ffi::OsString,
    io,
    process::{Child, Command, ExitStatus, Stdio},
    sync::OnceLock,
    time::{Duration, Instant},
};

use peakflock_core::{Result, failed};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    runtime::{Builder, Runtime},
    signal::unix::{SignalKind, signal},
};

/// Tells a child that its standard input is a pipe which closes when its parent is gone.
const LAUNCHED: &str = "PEAKFLOCK_LAUNCHED";

/// How long children get to end by themselves once their job is over.
const GRACE: Duration = Duration::from_secs(2);

/// The most open files that macOS grants, although it reports no limit.
const MANY_FILES: u64 = 10_240;

/// The words that start this program, where its own file is an interpreter's.
static PROGRAM: OnceLock<Vec<OsString>> = OnceLock::new();

pub(super) fn start_copies_with(words: Vec<OsString>) {
    PROGRAM.get_or_init(|| words);
}

fn copy_of_this_program() -> Result<Command> {
    if let Some([interpreter, words @ ..]) = PROGRAM.get().map(Vec::as_slice) {
        let mut command = Command::new(interpreter);
        command.args(words);
        return Ok(command);
    }
    env::current_exe()
        .map(Command::new)
        .map_err(|error| failed(format!("cannot find this program's own file: {error}")))
}

/// Copies of this program. Dropping this kills and reaps those that still run.
pub(super) struct Children {
    arguments: Vec<Vec<OsString>>,
    running: Vec<(usize, Child)>,
    /// Never written to. The system closes it however this process ends, `kill -9` included.
    _lifeline: io::PipeWriter,
    watched: io::PipeReader,
}

impl Children {
    /// Starts one child for each list of arguments. A child must run its job through [`run_child`].
    pub(super) fn spawn(arguments: Vec<Vec<OsString>>) -> Result<Self> {
        let (watched, lifeline) = io::pipe()?;
        let mut children = Self { arguments, running: Vec::new(), _lifeline: lifeline, watched };
        (0..children.arguments.len()).try_for_each(|index| children.start(index))?;
        Ok(children)
    }

    fn start(&mut self, index: usize) -> Result<()> {
        let mut command = copy_of_this_program()?;
        // A child gets a key only through its arguments, so that it always has its parent's.
        command.args(&self.arguments[index]).env(LAUNCHED, "1").env_remove("PEAKFLOCK_KEY_FILE");
        let child = command.stdin(self.watched.try_clone()?).stdout(Stdio::null()).spawn();
        let child = child.map_err(|error| failed(format!("cannot start process {index}: {error}")))?;
        self.running.push((index, child));
        Ok(())
    }

    pub(super) fn process_ids(&self) -> Vec<u32> {
        self.running.iter().map(|(_, child)| child.id()).collect()
    }

    /// Kills the child that has this process id, and starts another in its place.
    pub(super) fn replace(&mut self, id: u32) -> Result<()> {
        let Some(position) = self.running.iter().position(|(_, child)| child.id() == id) else {
            return Ok(());
        };
        let (index, mut child) = self.running.swap_remove(position);
        child.kill().and_then(|()| child.wait())?;
        self.start(index)
    }

    pub(super) fn running(&self) -> usize {
        self.running.len()
    }

    /// Waits for a child to end, and gives its index in the list and its status. Safe to cancel.
    pub(super) async fn next_exit(&mut self) -> Result<(usize, ExitStatus)> {
        let mut exits = signal(SignalKind::child())?;
        loop {
            for position in 0..self.running.len() {
                if let Some(status) = self.running[position].1.try_wait()? {
                    return Ok((self.running.swap_remove(position).0, status));
                }
            }
            exits.recv().await;
        }
    }

    /// Lets children that were told of the end finish, and kills the rest.
    pub(super) async fn finish(mut self) {
        let deadline = (Instant::now() + GRACE).into();
        while self.running() > 0
            && matches!(tokio::time::timeout_at(deadline, self.next_exit()).await, Ok(Ok(_)))
        {}
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        for (_, child) in &mut self.running {
            let _ = child.kill();
        }
        for (_, child) in &mut self.running {
            let _ = child.wait();
        }
    }
}

/// The one thread that a role's sockets and timers run on.
pub(super) struct EventLoop(Runtime);

impl EventLoop {
    pub(super) fn new() -> Result<Self> {
        Ok(Self(Builder::new_current_thread().enable_all().build()?))
    }

    /// Runs a first step, such as binding a port, while Ctrl-C still ends the process at once.
    pub(super) fn prepare<T>(&self, step: impl Future<Output = T>) -> T {
        self.0.block_on(step)
    }

    /// Ctrl-C or SIGTERM drops `job`, with any [`Children`] it holds, and is an error.
    pub(super) fn run<T>(self, job: impl Future<Output = Result<T>>) -> Result<T> {
        // A server holds a connection for each client, and the usual soft limit is as low as 256.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum.or(Some(MANY_FILES)), ..files });
        self.finish(async {
            let stop = stop_request()?;
            tokio::select! {
                biased;
                cause = stop => Err(failed(cause)),
                outcome = job => outcome,
            }
        })
    }

    /// Runs the last step, leaving signals as they are.
    pub(super) fn finish<T>(self, job: impl Future<Output = T>) -> T {
        let outcome = self.0.block_on(job);
        // A name lookup that hangs must not hold up the exit.
        self.0.shutdown_background();
        outcome
    }
}

/// Takes over Ctrl-C and SIGTERM. The future ends on either, with a word for what happened.
pub(super) fn stop_request() -> io::Result<impl Future<Output = &'static str>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => "interrupted",
            _ = terminate.recv() => "terminated",
        }
    })
}

/// [`EventLoop::run`] on a new loop.
pub(super) fn run<T>(job: impl Future<Output = Result<T>>) -> Result<T> {
    EventLoop::new()?.run(job)
}

/// Like [`run`], for a role that may have been started by [`Children`]: if so, it ends when its parent does.
pub(super) fn run_child<T>(job: impl Future<Output = Result<T>>) -> Result<T> {
    if !is_child() {
        return run(job);
    }
    // Unlike the pipe, this also reaches a child that is suspended.
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL)).map_err(failed)?;
    // A thread, so that it works in the middle of a long computation too.
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    EventLoop::new()?.finish(job)
}

pub(super) fn is_child() -> bool {
    env::var_os(LAUNCHED).is_some()
}
