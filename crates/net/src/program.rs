//! A user's program as a child process that speaks JSON lines. Nothing that it starts outlives it.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::process::CommandExt,
    process::{Child, ChildStderr, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, SyncSender, TrySendError},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};

/// Far more than a program that reads its input ever falls behind by.
const QUEUED_LINES: usize = 64;

/// Dropping this ends the program, as [`Program::end`] does.
pub struct Program {
    input: Option<SyncSender<String>>,
    exit: Receiver<Option<ExitStatus>>,
    grace: Duration,
    /// A shell that leads the program's process group, and kills it if this process dies without doing so.
    watchdog: Child,
    /// If the command asked for a pipe.
    pub stderr: Option<ChildStderr>,
}

impl Program {
    /// Another thread hands each line that is not blank to `hear`, in pieces if it is over `line_bytes`. The program
    /// gets `grace` to exit by itself once its input closes.
    pub fn start(
        command: &mut Command,
        line_bytes: u64,
        grace: Duration,
        mut hear: impl FnMut(Vec<u8>) + Send + 'static,
    ) -> io::Result<Self> {
        // The system closes the watchdog's input however this process ends, `kill -9` included.
        let script = format!("trap '' HUP INT TERM; read _; sleep {}; kill -s KILL 0", grace.as_secs());
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = shell.process_group(0).spawn()?;
        let group = Pid::from_child(&watchdog);
        let (exited, exit) = mpsc::channel();
        let mut program = Self { input: None, exit, grace, watchdog, stderr: None };

        // In a group of its own, it outlives Ctrl-C for long enough to be told to stop.
        command.process_group(group.as_raw_nonzero().get()).stdin(Stdio::piped()).stdout(Stdio::piped());
        // A Python program that forgets to flush would otherwise hang.
        let child = command.env("PYTHONUNBUFFERED", "1").env_remove("PEAKFLOCK_KEY_FILE").spawn();
        let mut child = child.inspect_err(|_| program.grace = Duration::ZERO)?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (input, unsent) = mpsc::sync_channel::<String>(QUEUED_LINES);
        program.input = Some(input);
        program.stderr = child.stderr.take();

        // Threads, so that a program which blocks holds up nothing else.
        thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            let mut line = Vec::new();
            while (&mut stdout).take(line_bytes).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
                Some(std::mem::take(&mut line)).filter(|line| !line.trim_ascii().is_empty()).map(&mut hear);
            }
        });
        thread::spawn(move || {
            let status = child.wait().ok();
            // What it left behind may hold its output open, and so hide that it is gone.
            let _ = kill_process_group(group, Signal::KILL);
            exited.send(status)
        });
        Ok(program)
    }

    /// Never blocks. The error says what the program has done.
    pub fn send(&self, json: &str) -> Result<(), &'static str> {
        match self.input.as_ref().map(|input| input.try_send(format!("{json}\n"))) {
            Some(Ok(())) => Ok(()),
            Some(Err(TrySendError::Full(_))) => Err("has stopped reading its input"),
            _ => Err("has closed its input"),
        }
    }

    /// Closes the program's input, waits for it, and kills its group. Gives its status if it exited by itself.
    pub fn end(&mut self) -> Option<ExitStatus> {
        self.input = None;
        let status = self.exit.recv_timeout(std::mem::take(&mut self.grace));
        let _ = kill_process_group(Pid::from_child(&self.watchdog), Signal::KILL);
        status.ok().flatten()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.end();
        // Reaped last, since until then no other group can get its number.
        let _ = self.watchdog.wait();
    }
}
