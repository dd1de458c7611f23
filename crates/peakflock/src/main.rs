//! The `peakflock` command: one binary for every role.

fn main() -> std::process::ExitCode {
    peakflock::cli::main()
}
