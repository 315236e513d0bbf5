//! Sanitises frames: replaces what the broker passes on from a publisher and the client cannot parse, or cannot send
//! again.
//!
//! The client answers such a frame by closing the connection, so its message would head the queue for ever.
//! Nothing here changes a length, and a frame that is malformed in another way is left for the client to refuse.

use lapin::protocol::constants::{FRAME_HEADER, FRAME_METHOD};
use lapin::types::MAX_FIELD_NESTING;

/// A control character, which no id, type or tenant may hold. So two strings that are alike once sanitised never name
/// one event.
const SUBSTITUTE: u8 = 0x1A;

pub(crate) const BASIC_DELIVER: [u8; 4] = [0, 60, 0, 60];
const BASIC_GET_OK: [u8; 4] = [0, 60, 0, 71];

pub(crate) fn may_need_sanitising(frame_type: u8) -> bool {
    matches!(frame_type, FRAME_METHOD | FRAME_HEADER)
}

pub(crate) fn sanitise(frame_type: u8, payload: &mut [u8]) {
    let mut fields = Fields(payload);
    if frame_type == FRAME_METHOD {
        fields.method()
    } else {
        fields.content_header()
    };
}

/// The unread part of a frame's payload. Each method passes over a part of it, and gives `None` where there is no going
/// on.
struct Fields<'a>(&'a mut [u8]);

impl<'a> Fields<'a> {
    fn method(&mut self) -> Option<()> {
        match self.bytes()? {
            BASIC_DELIVER => self.short_string()?, // consumer tag
            BASIC_GET_OK => {}
            _ => return None,
        }
        self.skip(9)?; // delivery tag, redelivered
        self.short_string()?; // exchange
        self.short_string() // routing key
    }

    fn content_header(&mut self) -> Option<()> {
        self.skip(12)?; // class, weight, body size
        let present = u16::from_be_bytes(self.bytes()?);
        for property in (0..14).filter(|property| present & (0x8000 >> property) != 0) {
            match property {
                2 => self.sized()?.table(1)?, // headers
                3 | 4 => self.skip(1)?,       // delivery mode, priority
                9 => self.skip(8)?,           // timestamp
                _ => self.short_string()?,
            }
        }
        Some(())
    }

    fn table(mut self, depth: usize) -> Option<()> {
        while !self.0.is_empty() {
            self.short_string()?;
            self.value(depth)?;
        }
        Some(())
    }

    fn array(mut self, depth: usize) -> Option<()> {
        while !self.0.is_empty() {
            self.value(depth)?;
        }
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        let kind = self.0.split_off_first_mut()?;
        if depth >= MAX_FIELD_NESTING && matches!(kind, b'F' | b'A') {
            // A byte array has the same layout as a table or an array, and the client does not parse its contents.
            *kind = b'x';
        }
        match kind {
            b'V' => Some(()),
            b't' | b'b' | b'B' => self.skip(1),
            b's' | b'u' | b'U' => self.skip(2),
            b'I' | b'i' | b'f' => self.skip(4),
            b'D' => self.skip(5),
            b'l' | b'L' | b'd' | b'T' => self.skip(8),
            b'S' | b'x' => self.sized().map(drop),
            b'F' => self.sized()?.table(depth + 1),
            b'A' => self.sized()?.array(depth + 1),
            _ => None,
        }
    }

    /// Replaces the bytes that the client cannot handle: it reads only UTF-8, and sends no NUL.
    fn short_string(&mut self) -> Option<()> {
        let [length] = self.bytes()?;
        let text = self.0.split_off_mut(..usize::from(length))?;
        let is_utf8 = str::from_utf8(text).is_ok();
        for byte in text.iter_mut().filter(|byte| **byte == 0 || !(is_utf8 || byte.is_ascii())) {
            *byte = SUBSTITUTE;
        }
        Some(())
    }

    fn sized(&mut self) -> Option<Fields<'a>> {
        let length = u32::from_be_bytes(self.bytes()?);
        self.0.split_off_mut(..length as usize).map(Fields)
    }

    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off_mut(..N)?.first_chunk().copied()
    }

    fn skip(&mut self, count: usize) -> Option<()> {
        self.0.split_off_mut(..count).map(drop)
    }
}
