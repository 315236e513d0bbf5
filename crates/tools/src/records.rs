//! Cuts a stream into the text of each JSON object, such as an event, in bounded memory.
//!
//! An object ends with the line that closes its brackets. One that never closes them ends where the next begins: at a
//! `{` that is indented no further than its own. So a line that was cut short costs only itself.

use std::io::{BufRead, BufReader, Read};
use std::mem;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use pombo_core::Invalid;
use pombo_core::event::{MAX_BATCH_EVENTS, MAX_EVENT_BYTES};
use serde::de::IgnoredAny;

/// A batch of records is at most this size plus two events, which keeps it under the server's limit for a batch.
const BUFFER_BYTES: usize = 1 << 20;
/// The largest event, and room for the blanks around it.
const MAX_RECORD_BYTES: usize = MAX_EVENT_BYTES + 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The line on which the record starts, from 1.
    pub line: usize,
    pub text: Vec<u8>,
    /// If set, `text` is only a part of the record.
    pub is_too_large: bool,
}

impl Record {
    /// Says where in the file, and not in the record, the text stops being JSON.
    pub fn syntax_error(&self) -> (usize, Invalid) {
        match str::from_utf8(self.text.trim_ascii_end()).map(serde_json::from_str::<IgnoredAny>) {
            Ok(Err(error)) => {
                let message = error.to_string();
                let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
                let message = format!("this is not JSON: {cause}, at column {}", error.column());
                (self.line + error.line().saturating_sub(1), Invalid::new("", message))
            }
            _ => (self.line, Invalid::new("", "this is not UTF-8; save the file in that encoding")),
        }
    }
}

pub struct Records<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    lines_read: usize,
    has_begun: bool,
    /// The record being read. It has no text unless its brackets are still open.
    open: Record,
    depth: isize,
    batch: Vec<Record>,
}

impl<R: Read> Records<R> {
    /// Takes UTF-8, or UTF-16 with a byte-order mark.
    pub fn new(input: R) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let input = BufReader::with_capacity(BUFFER_BYTES, text);
        Self { input, lines_read: 0, has_begun: false, open: Record::default(), depth: 0, batch: Vec::new() }
    }

    /// One or more records: as many as can be had without waiting for more input.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Record>>> {
        while self.batch.is_empty()
            || (self.batch.len() < MAX_BATCH_EVENTS - 1 && self.input.buffer().contains(&b'\n'))
        {
            if !self.read_line().with_context(|| format!("cannot read line {}", self.lines_read))? {
                self.close();
                break;
            }
        }
        Ok(Some(mem::take(&mut self.batch)).filter(|batch| !batch.is_empty()))
    }

    /// Reads one line. Returns false at the end of the input.
    fn read_line(&mut self) -> Result<bool> {
        self.lines_read += 1;
        let mut whole = Vec::new();
        if self.input.by_ref().take(MAX_RECORD_BYTES as u64 + 1).read_until(b'\n', &mut whole)? == 0 {
            return Ok(false);
        }
        let is_cut = whole.len() > MAX_RECORD_BYTES && !whole.ends_with(b"\n");
        if is_cut {
            self.input.skip_until(b'\n')?;
        }
        // Files that were joined keep their byte-order marks.
        let line = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&whole);
        let first = line.trim_ascii_start().first();
        let is_array = first == Some(&b'[') && !self.has_begun;
        ensure!(
            !is_array,
            "this is a JSON array; give one object on each line, as `jq -c '.[]'` writes them"
        );
        self.has_begun |= first.is_some();

        if first == Some(&b'{') && indentation(line) <= indentation(&self.open.text) {
            self.close();
        }
        if first.is_some() || !self.open.text.is_empty() {
            self.extend(line);
        }
        if self.depth <= 0 || is_cut {
            self.close();
        }
        Ok(true)
    }

    fn extend(&mut self, line: &[u8]) {
        if self.open.text.is_empty() {
            self.open.line = self.lines_read;
        }
        if !self.open.is_too_large {
            self.open.text.extend(line);
            self.open.is_too_large = self.open.text.len() > MAX_RECORD_BYTES;
        }
        self.depth += nesting(line);
    }

    fn close(&mut self) {
        let record = mem::take(&mut self.open);
        if !record.text.is_empty() {
            self.batch.push(record);
        }
        self.depth = 0;
    }
}

fn indentation(text: &[u8]) -> usize {
    text.len() - text.trim_ascii_start().len()
}

/// How many more brackets a line opens than it closes. No string goes on past its line.
fn nesting(line: &[u8]) -> isize {
    let mut depth = 0;
    let mut is_quoted = false;
    let mut bytes = line.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => drop(bytes.next()),
            b'{' | b'[' if !is_quoted => depth += 1,
            b'}' | b']' if !is_quoted => depth -= 1,
            _ => {}
        }
    }
    depth
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batches(input: &[u8]) -> Vec<Vec<Record>> {
        let mut records = Records::new(input);
        std::iter::from_fn(|| records.next_batch().unwrap()).collect()
    }

    /// Each record as `line:text`.
    fn cut(input: impl AsRef<[u8]>) -> Vec<String> {
        let show =
            |record: Record| format!("{}:{}", record.line, String::from_utf8_lossy(&record.text).trim());
        batches(input.as_ref()).into_iter().flatten().map(show).collect()
    }

    #[test]
    fn blank_lines_and_marks_are_skipped_and_still_counted() {
        assert_eq!(cut("\u{feff}\r\n{}\r\n \t\r\n\u{feff}  {\"a\":1}"), ["2:{}", "4:{\"a\":1}"]);
    }

    #[test]
    fn utf_16_is_read_as_its_text() {
        let input: Vec<u8> = "\u{feff}{\"ç\":1}\r\n{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(cut(input), ["1:{\"ç\":1}", "2:{}"]);
    }

    #[test]
    fn an_event_may_span_lines() {
        let spread = "{\"a\": [\n  {\"b\": \"}]}\\\"\"}\n\n]}";
        assert_eq!(cut(format!("{spread}\n{{}}\n")), [format!("1:{spread}"), "5:{}".to_owned()]);
    }

    #[test]
    fn a_broken_line_costs_only_itself() {
        let input = " {\"a\": [\"b\n {}\nnonsense\n}\n{\"a\":";
        assert_eq!(cut(input), ["1:{\"a\": [\"b", "2:{}", "3:nonsense", "4:}", "5:{\"a\":"]);
    }

    #[test]
    fn a_huge_line_is_not_kept_and_a_batch_fits_a_batch() {
        let input = format!("{{\"a\":\"{}\"}}\n{}", "x".repeat(3 << 20), "{}\n".repeat(2500));
        let batches = batches(input.as_bytes());
        assert!(batches.iter().all(|batch| batch.len() <= MAX_BATCH_EVENTS) && batches.len() < 6);
        let records: Vec<_> = batches.into_iter().flatten().collect();
        assert!(records[0].is_too_large && records[0].text.len() <= MAX_RECORD_BYTES + 1);
        assert_eq!([records.len(), records[2500].line], [2501, 2501]);
    }
}
