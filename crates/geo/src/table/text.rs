//! Text with one kind of line end and a bounded line length.

use std::io::{self, Read};

/// The longest line of a table.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Turns `\r\n` and `\r` into `\n`, so that line numbers are right for all of them. Drops the NUL bytes that a logger
/// leaves when it loses power.
pub(super) struct Lines<R> {
    inner: R,
    /// Also turns each run of spaces and tabs into one space.
    squeeze: bool,
    previous: u8,
    line_bytes: usize,
}

impl<R> Lines<R> {
    pub(super) fn new(inner: R, squeeze: bool) -> Self {
        Self { inner, squeeze, previous: b'\n', line_bytes: 0 }
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.inner.read(buffer)?;
            let mut kept = 0;
            let mut previous = self.previous;
            for index in 0..count {
                let mut byte = buffer[index];
                let before = std::mem::replace(&mut previous, byte);
                if byte <= b' ' {
                    let is_space = self.squeeze && matches!(byte, b' ' | b'\t');
                    let repeats =
                        (byte == b'\n' && before == b'\r') || (is_space && b" \t\n\r".contains(&before));
                    if byte == 0 || repeats {
                        continue;
                    }
                    byte = if is_space {
                        b' '
                    } else if byte == b'\r' {
                        b'\n'
                    } else {
                        byte
                    };
                }
                buffer[kept] = byte;
                kept += 1;
            }
            self.previous = previous;
            close_cut_cells(&mut buffer[..kept]);
            let line_end = buffer[..kept].iter().rposition(|&byte| byte == b'\n');
            self.line_bytes = line_end.map_or(self.line_bytes + count, |end| kept - end);
            if self.line_bytes > MAX_LINE_BYTES {
                return Err(io::Error::other("a line is longer than 1 MiB, so this is not a table"));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// A line that was cut inside quotes would swallow the next, whose own first mark seems to close them. That mark is
/// moved back to the cut.
fn close_cut_cells(text: &mut [u8]) {
    let end = if text.contains(&b'"') { text.len().saturating_sub(2) } else { 0 };
    for at in 0..end {
        if text[at..].starts_with(b"\n\"") && text[at + 2].is_ascii_alphanumeric() {
            let mark = text[..at].iter().rposition(|byte| b"\"\n".contains(byte));
            if mark.is_some_and(|mark| mark > 0 && text[mark] == b'"' && b"\n,;".contains(&text[mark - 1])) {
                text.swap(at, at + 1);
            }
        }
    }
}
