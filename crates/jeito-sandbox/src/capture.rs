//! Keeps the start and the end of a stream, in bounded memory.

use std::collections::VecDeque;

pub(crate) struct Capture {
    limit: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    bytes_cut: usize,
}

impl Capture {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, start: Vec::new(), end: VecDeque::new(), bytes_cut: 0 }
    }

    /// Returns the part of `bytes` that no later cut can take back.
    pub(crate) fn push<'b>(&mut self, bytes: &'b [u8]) -> &'b [u8] {
        let certain = (self.limit / 2).saturating_sub(self.start.len() + char::MAX_LEN_UTF8);
        let (first, rest) = bytes.split_at(bytes.len().min(self.limit / 2 - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        let excess = self.end.len().saturating_sub(self.limit.div_ceil(2));
        self.end.drain(..excess);
        self.bytes_cut += excess;
        &bytes[..certain.min(bytes.len())]
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.bytes_cut > 0
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        if self.is_cut() {
            self.drop_split_characters();
            if self.start.last().is_some_and(|last| *last != b'\n') {
                self.start.push(b'\n');
            }
            self.start.extend(format!("[… {} bytes cut …]\n", self.bytes_cut).bytes());
        }
        self.start.extend(self.end);
        self.start
    }

    /// Text that was valid UTF-8 stays so.
    fn drop_split_characters(&mut self) {
        if let Err(error) = str::from_utf8(&self.start)
            && error.error_len().is_none()
        {
            self.bytes_cut += self.start.drain(error.valid_up_to()..).len();
        }
        let continuations = self.end.iter().take(3).take_while(|byte| **byte >> 6 == 0b10).count();
        self.bytes_cut += self.end.drain(..continuations).len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(limit: usize, text: &str) -> String {
        let mut capture = Capture::new(limit);
        text.as_bytes().chunks(3).for_each(|chunk| _ = capture.push(chunk));
        String::from_utf8(capture.finish()).unwrap()
    }

    #[test]
    fn cuts_only_past_the_limit_and_between_characters() {
        assert_eq!(kept(7, "1234567"), "1234567");
        assert_eq!(kept(6, "1234567"), "123\n[… 1 bytes cut …]\n567");
        assert_eq!(kept(6, "ééééé"), "é\n[… 6 bytes cut …]\né");
        assert_eq!(kept(0, "12"), "[… 2 bytes cut …]\n");
    }
}
