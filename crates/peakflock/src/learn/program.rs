//! A user's award program: one JSON request a line in, one JSON answer a line out.

use std::{
    collections::VecDeque,
    io::{self, Read},
    process::{Command, ExitStatus, Stdio},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use peakflock_cluster::learning::Meter;
use peakflock_learn::{Award, AwardError};
use peakflock_net::Program;
use serde::Deserialize;
use serde_json::json;

use super::invocation::Invocation;

/// How long a program has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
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

#[derive(Deserialize)]
struct Answer {
    awards: Vec<Option<f64>>,
}

pub(super) struct AwardProgram {
    invocation: Invocation,
    fingerprint: Option<String>,
    meter: Arc<Meter>,
    running: Option<Running>,
    /// The most seconds that a response has taken.
    slowest: Option<f64>,
}

impl AwardProgram {
    pub(super) fn new(invocation: Invocation, fingerprint: Option<String>, meter: Arc<Meter>) -> Self {
        Self { invocation, fingerprint, meter, running: None, slowest: None }
    }

    fn patience(&self, responses: usize, restarts: u32) -> Duration {
        let learnt =
            |slowest: f64| (PATIENCE_FACTOR * slowest * responses as f64).max(PATIENCE_FLOOR_SECONDS);
        let guessed = self.slowest.map_or(FIRST_ANSWER_SECONDS, learnt) * f64::from(1 << restarts);
        Duration::from_secs_f64(self.invocation.timeout.map_or(guessed, |each| each * responses as f64))
    }
}

impl Award for AwardProgram {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        let responses: Vec<_> = responses.chunks(responses.len() / awards.len()).collect();
        let request = json!({"observation": observation, "responses": responses, "seed": seed}).to_string();
        let mut restarts = 0;
        loop {
            self.meter.urgent.notify_one();
            let started = Instant::now();
            let mut running = match self.running.take() {
                Some(running) => running,
                None if self.invocation.fingerprint() != self.fingerprint => {
                    return Err(AwardError(format!("{WRONG_COMMAND}its script was changed during the run")));
                }
                None => Running::start(&self.invocation).map_err(|error| {
                    AwardError(format!("{WRONG_COMMAND}cannot start `{}`: {error}", self.invocation.words[0]))
                })?,
            };
            let line = running.ask(&request, self.patience(awards.len(), restarts), self.slowest.is_none());
            let Err(fault) = line.and_then(|line| read_answer(&line, awards)) else {
                let pace = started.elapsed().as_secs_f64() / awards.len() as f64;
                self.running = Some(running);
                self.slowest = Some(self.slowest.unwrap_or(pace).max(pace));
                return Ok(());
            };
            let (status, output) = running.stop();
            let fault = status
                .filter(|status| !status.success())
                .map_or(fault.clone(), |status| format!("{fault} ({status})"));
            if restarts == MAX_RESTARTS {
                let program = self.invocation.words.join(" ");
                let request = excerpt(&request);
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

/// One life of the program.
struct Running {
    answers: Receiver<Vec<u8>>,
    program: Program,
    /// The end of its error output, once that has closed.
    error_tail: Receiver<Vec<u8>>,
}

impl Running {
    fn start(Invocation { words, folder, .. }: &Invocation) -> io::Result<Self> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(folder).stderr(Stdio::piped());
        let (answered, answers) = mpsc::sync_channel(1);
        let mut program =
            Program::start(&mut command, MAX_ANSWER_BYTES, GRACE, move |line| _ = answered.send(line))?;
        let errors = program.stderr.take().expect("it is piped");
        let (closed, error_tail) = mpsc::channel();
        thread::spawn(move || closed.send(tail(errors)));
        Ok(Self { answers, program, error_tail })
    }

    fn ask(&mut self, request: &str, patience: Duration, first: bool) -> Result<String, String> {
        self.program.send(request)?;
        let mut answer = self.answers.recv_timeout(patience.min(HINT_AFTER));
        if answer == Err(RecvTimeoutError::Timeout) && patience > HINT_AFTER {
            if first {
                tracing::info!(
                    "waiting for the award program's first answer, which must be one line, flushed"
                );
            }
            answer = self.answers.recv_timeout(patience - HINT_AFTER);
        }
        answer.map(|line| String::from_utf8_lossy(&line).into_owned()).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                format!("gave no answer in {patience:.1?}; award.timeout sets that limit")
            }
            RecvTimeoutError::Disconnected => "ended without an answer".to_owned(),
        })
    }

    /// Gives its status if it ended by itself, and its last errors.
    fn stop(mut self) -> (Option<ExitStatus>, String) {
        let status = self.program.end();
        let tail = self.error_tail.recv_timeout(GRACE).unwrap_or_default();
        (status, String::from_utf8_lossy(&tail).trim().to_owned())
    }
}

fn tail(mut errors: impl Read) -> Vec<u8> {
    let mut tail = VecDeque::new();
    let mut chunk = [0; ERROR_TAIL_BYTES];
    while let Ok(read @ 1..) = errors.read(&mut chunk) {
        tail.extend(&chunk[..read]);
        tail.drain(..tail.len().saturating_sub(ERROR_TAIL_BYTES));
    }
    tail.into()
}
