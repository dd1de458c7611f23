//! How an award program is started, and what tells it from another.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

/// The endings of the files that an interpreter is given to run. Any other file among the arguments may well
/// be the program's own log, which changes as it runs.
const SCRIPTS: [&str; 14] =
    ["py", "r", "jl", "m", "js", "mjs", "ts", "sh", "bash", "rb", "pl", "lua", "php", "jar"];

#[derive(Clone)]
pub(super) struct Invocation {
    pub(super) words: Vec<String>,
    pub(super) folder: PathBuf,
    /// Seconds for each response.
    pub(super) timeout: Option<f64>,
}

impl Invocation {
    /// A hash of what the script holds, or else the program, and of the arguments after it. It leaves out
    /// the interpreter and all folders, which may differ between hosts. `None` if the file is not here.
    pub(super) fn fingerprint(&self) -> Option<String> {
        let is_script = |word: &String| {
            let ending = Path::new(word).extension().unwrap_or_default();
            // A shell's command line may end in a script's name, too.
            let is_path = !word.contains([' ', '=']) || self.folder.join(word).is_file();
            is_path && SCRIPTS.iter().any(|script| ending.eq_ignore_ascii_case(script))
        };
        let first = self.words.iter().position(is_script).unwrap_or(0);
        let mut hasher = blake3::Hasher::new();
        for (index, word) in self.words.iter().enumerate().skip(first) {
            let path = self.folder.join(word);
            if is_script(word) || (index == 0 && word.contains('/')) {
                io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
            } else {
                let name = Path::new(word).file_name().filter(|_| Path::new(word).is_absolute());
                hasher.update(name.map_or(word.as_bytes(), |name| name.as_encoded_bytes()));
            }
            hasher.update(&[0]);
        }
        Some(hasher.finalize().to_string())
    }
}
