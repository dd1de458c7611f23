//! A user's award program: one JSON request a line in, one JSON answer a line out.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use peakflock_learn::{Award, AwardError};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use super::{award::Meter, tether};

/// Restarts for one request.
const MAX_RESTARTS: u32 = 3;
const MAX_ANSWER_BYTES: u64 = 16 << 20;
const ERROR_TAIL_BYTES: usize = 4000;
/// Without `award.timeout`, a program has this long for its first answer. After that it has a multiple of
/// its slowest pace so far, but never less than the floor, and twice as long at each restart.
const FIRST_ANSWER_SECONDS: f64 = 3600.0;
const PATIENCE_FACTOR: f64 = 100.0;
const PATIENCE_FLOOR_SECONDS: f64 = 30.0;
const HINT_AFTER: Duration = Duration::from_secs(10);

/// How an error begins if the fault is in `award.command` itself.
pub(super) const WRONG_COMMAND: &str = "award.command: ";

#[derive(Clone)]
pub(super) struct Invocation {
    pub(super) words: Vec<String>,
    pub(super) folder: PathBuf,
    /// Seconds for each response.
    pub(super) timeout: Option<f64>,
}

#[derive(Serialize)]
struct Request<'a> {
    observation: &'a [f64],
    responses: Vec<&'a [f64]>,
    seed: u64,
}

#[derive(Deserialize)]
struct Answer {
    awards: Vec<Option<f64>>,
}

pub(super) struct Program {
    invocation: Invocation,
    meter: Arc<Meter>,
    running: Option<Running>,
    /// The most seconds that a response has taken.
    slowest: Option<f64>,
}

impl Program {
    pub(super) fn new(invocation: Invocation, meter: Arc<Meter>) -> Self {
        Self { invocation, meter, running: None, slowest: None }
    }

    fn patience(&self, responses: usize, restarts: u32) -> Duration {
        let learnt =
            |slowest: f64| (PATIENCE_FACTOR * slowest * responses as f64).max(PATIENCE_FLOOR_SECONDS);
        let guessed = self.slowest.map_or(FIRST_ANSWER_SECONDS, learnt) * f64::from(1 << restarts);
        Duration::from_secs_f64(self.invocation.timeout.map_or(guessed, |each| each * responses as f64))
    }
}

impl Award for Program {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        let request = Request {
            observation,
            responses: responses.chunks(responses.len() / awards.len()).collect(),
            seed,
        };
        let request = serde_json::to_string(&request).expect("numbers have a JSON form") + "\n";
        let mut restarts = 0;
        loop {
            self.meter.urgent.notify_one();
            let started = Instant::now();
            let mut running = match self.running.take() {
                Some(running) => running,
                None => Running::start(&self.invocation)
                    .map_err(|error| AwardError(format!("cannot start the award program: {error}")))?,
            };
            let line = running.ask(&request, self.patience(awards.len(), restarts), self.slowest.is_none());
            let Err(fault) = line.and_then(|line| read_answer(&line, awards)) else {
                let pace = started.elapsed().as_secs_f64() / awards.len() as f64;
                (self.running, self.slowest) = (Some(running), Some(self.slowest.unwrap_or(pace).max(pace)));
                return Ok(());
            };
            let (status, output) = running.stop();
            if self.slowest.is_none() && status.and_then(|status| status.code()) == Some(tether::CANNOT_START)
            {
                return Err(AwardError(format!("{WRONG_COMMAND}{output}")));
            }
            let fault = status
                .filter(|status| !status.success())
                .map_or(fault.clone(), |status| format!("{fault} ({status})"));
            if restarts == MAX_RESTARTS {
                let (program, request) = (self.invocation.words.join(" "), excerpt(&request));
                let output = if output.is_empty() { " none".to_owned() } else { format!("\n{output}") };
                return Err(AwardError(format!(
                    "after {restarts} restarts, the award program `{program}` {fault}\nIts request: {request}\nIts error output:{output}"
                )));
            }
            tracing::warn!("restarting the award program, which {fault}");
            restarts += 1;
            self.meter.add(awards.len());
        }
    }
}

fn excerpt(line: &str) -> String {
    let line = line.trim();
    line.char_indices().nth(300).map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

fn read_answer(line: &str, awards: &mut [f64]) -> Result<(), String> {
    // JSON has no words for these, but Python's encoder and C's printf write them.
    let words = ["\"nan\"", "-nan", "nan", "-infinity", "infinity", "-inf", "inf"];
    let mended = || words.iter().fold(line.to_lowercase(), |line, word| line.replace(word, "null"));
    let answer: Answer =
        serde_json::from_str(line).or_else(|_| serde_json::from_str(&mended())).map_err(|_| {
            format!(
                "answered `{}` instead of {{\"awards\": [...]}}; anything else belongs on standard error",
                excerpt(line)
            )
        })?;
    if answer.awards.len() != awards.len() {
        return Err(format!("gave {} awards for {} responses", answer.awards.len(), awards.len()));
    }
    awards.iter_mut().zip(answer.awards).for_each(|(award, answer)| *award = answer.unwrap_or(f64::NAN));
    Ok(())
}

/// One life of the program. Threads mind its pipes, so that none of them can block the worker.
struct Running {
    tether: Child,
    requests: Option<mpsc::Sender<String>>,
    answers: mpsc::Receiver<String>,
    error_tail: Arc<Mutex<VecDeque<u8>>>,
    error_reader: JoinHandle<()>,
}

impl Running {
    fn start(invocation: &Invocation) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["tether", &std::process::id().to_string(), "--"]).args(&invocation.words);
        // A Python program that forgets to flush would otherwise hang.
        command.current_dir(&invocation.folder).env("PYTHONUNBUFFERED", "1").process_group(0);
        let mut tether =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(input), Some(output), Some(errors)) =
            (tether.stdin.take(), tether.stdout.take(), tether.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let ((requests, asked), (answered, answers)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || converse(input, output, &asked, &answered));
        let error_tail = Arc::<Mutex<VecDeque<u8>>>::default();
        let tail = Arc::clone(&error_tail);
        let error_reader = thread::spawn(move || keep_tail(errors, &tail));
        Ok(Self { tether, requests: Some(requests), answers, error_tail, error_reader })
    }

    fn ask(&mut self, request: &str, patience: Duration, first: bool) -> Result<String, String> {
        let _ = self.requests.as_ref().map(|requests| requests.send(request.to_owned()));
        let mut answer = self.answers.recv_timeout(patience.min(HINT_AFTER));
        if answer == Err(RecvTimeoutError::Timeout) && patience > HINT_AFTER {
            if first {
                tracing::info!(
                    "waiting for the award program's first answer, which must be one line, flushed"
                );
            }
            answer = self.answers.recv_timeout(patience - HINT_AFTER);
        }
        answer.map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                format!("gave no answer in {patience:.1?}; award.timeout sets that limit")
            }
            RecvTimeoutError::Disconnected => "ended without an answer".to_owned(),
        })
    }

    /// Closes its input and kills what is left. Gives its status if it ended by itself, and its last errors.
    fn stop(&mut self) -> (Option<ExitStatus>, String) {
        let mut status = None;
        if self.requests.take().is_some() {
            wait_until(|| {
                status = self.tether.try_wait().ok().flatten();
                status.is_some()
            });
            let _ = kill_process_group(Pid::from_child(&self.tether), Signal::KILL);
            let _ = self.tether.wait();
            wait_until(|| self.error_reader.is_finished());
        }
        let tail = self.error_tail.lock().map(|tail| Vec::from(tail.clone())).unwrap_or_default();
        (status, String::from_utf8_lossy(&tail).trim().to_owned())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

fn wait_until(mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() && started.elapsed() < tether::GRACE {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Writes each request and reads the next line that is not blank, until either side hangs up.
fn converse(
    mut input: ChildStdin,
    output: ChildStdout,
    asked: &mpsc::Receiver<String>,
    answered: &mpsc::Sender<String>,
) -> Option<()> {
    let mut output = BufReader::new(output);
    loop {
        input.write_all(asked.recv().ok()?.as_bytes()).ok()?;
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            let room = MAX_ANSWER_BYTES - line.len() as u64;
            output.by_ref().take(room).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        }
        answered.send(String::from_utf8_lossy(&line).into_owned()).ok()?;
    }
}

fn keep_tail(mut errors: impl Read, tail: &Mutex<VecDeque<u8>>) {
    let mut chunk = [0; ERROR_TAIL_BYTES];
    while let (Ok(read @ 1..), Ok(mut tail)) = (errors.read(&mut chunk), tail.lock()) {
        tail.extend(&chunk[..read]);
        let excess = tail.len().saturating_sub(ERROR_TAIL_BYTES);
        tail.drain(..excess);
    }
}
