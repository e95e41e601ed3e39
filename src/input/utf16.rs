//! UTF-16, as PowerShell writes it, turned into UTF-8 chunk by chunk.

#[derive(Debug)]
pub(crate) struct Utf16 {
    unit: fn([u8; 2]) -> u16,
    /// Half a unit, or half a surrogate pair.
    held: Vec<u8>,
    text: String,
}

impl Utf16 {
    /// Knows it by its byte order mark, or by the zero in each ASCII character.
    pub(crate) fn detect(start: &[u8]) -> Option<Self> {
        let unit = match start {
            [0xff, 0xfe, 0, 0, ..] => return None,
            [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => u16::from_le_bytes,
            [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => u16::from_be_bytes,
            _ => return None,
        };
        Some(Self { unit, held: Vec::new(), text: String::new() })
    }

    /// What is not UTF-16 becomes U+FFFD.
    pub(crate) fn decode(&mut self, chunk: &[u8], at_end: bool) -> &[u8] {
        self.held.extend_from_slice(chunk);
        let mut units = self.held.as_chunks().0;
        if let [whole @ .., last] = units
            && !at_end
            && (0xd800..0xdc00).contains(&(self.unit)(*last))
        {
            units = whole;
        }
        self.text.clear();
        let characters = char::decode_utf16(units.iter().copied().map(self.unit));
        self.text.extend(characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)));
        self.held.drain(..units.len() * 2);
        if at_end && !self.held.is_empty() {
            self.text.push(char::REPLACEMENT_CHARACTER);
        }
        self.text.as_bytes()
    }
}
