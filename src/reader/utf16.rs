//! UTF-16, as PowerShell writes it, turned into UTF-8 chunk by chunk.

use encoding_rs::{Decoder, UTF_16BE, UTF_16LE};

#[derive(Debug)]
pub(crate) struct Utf16 {
    decoder: Decoder,
    text: String,
}

impl Utf16 {
    /// UTF-16 is known by its byte order mark, or by the zero byte in each ASCII character.
    pub(crate) fn detect(start: &[u8]) -> Option<Self> {
        let encoding = match start {
            [0xff, 0xfe, 0, 0, ..] => return None,
            [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
            [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
            _ => return None,
        };
        Some(Self { decoder: encoding.new_decoder_without_bom_handling(), text: String::new() })
    }

    /// Converts a chunk to UTF-8. Invalid UTF-16 becomes U+FFFD.
    pub(crate) fn decode(&mut self, chunk: &[u8], at_end: bool) -> &[u8] {
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        _ = self.decoder.decode_to_string(chunk, &mut self.text, at_end);
        self.text.as_bytes()
    }
}
