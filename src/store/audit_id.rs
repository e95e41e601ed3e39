use string_interner::Symbol;

use super::names::{Name, Names};

/// An audit id in sixteen bytes: the UUID that it nearly always is, or the number of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AuditId(pub(super) [u32; 4]);

impl AuditId {
    pub(crate) const NONE: Self = Self([0; 4]);

    pub(super) fn new(text: &str, names: &mut Names) -> Self {
        match uuid(text.as_bytes()) {
            _ if text.is_empty() => Self::NONE,
            None | Some([0, 0, 0, _]) => Self::named(names.intern(text)),
            Some(words) => Self(words),
        }
    }

    fn named(name: Name) -> Self {
        Self([0, 0, 0, name.to_usize() as u32 + 1])
    }

    fn name(self) -> Option<Name> {
        let [0, 0, 0, number] = self.0 else { return None };
        Name::try_from_usize(number.checked_sub(1)? as usize)
    }

    pub(super) fn renamed(self, rename: impl Fn(Name) -> Name) -> Self {
        self.name().map_or(self, |name| Self::named(rename(name)))
    }

    /// Equal ids have equal digests.
    pub(super) fn digest(self) -> u32 {
        self.0.into_iter().fold(0, |digest, word| (digest ^ word).wrapping_mul(0x9e37_79b1))
    }

    pub(crate) fn text(self, names: &Names) -> Option<String> {
        match self.0 {
            [0, 0, 0, _] => self.name().map(|name| names.text(name).to_owned()),
            [a, b, c, d] => Some(format!(
                "{a:08x}-{:04x}-{:04x}-{:04x}-{:04x}{d:08x}",
                b >> 16,
                b & 0xffff,
                c >> 16,
                c & 0xffff
            )),
        }
    }
}

/// Each lower-case digit's value. Any other byte has bits set above the fourth.
static HEXADECIMAL: [u8; 256] = {
    let (mut table, mut value) = ([0xff; 256], 0);
    while value < 16 {
        table[b"0123456789abcdef"[value as usize] as usize] = value;
        value += 1;
    }
    table
};

fn uuid(text: &[u8]) -> Option<[u32; 4]> {
    let text = text.as_array::<36>().filter(|text| [8, 13, 18, 23].iter().all(|&at| text[at] == b'-'))?;
    let mut seen = 0;
    let mut half = |at: usize| {
        text[at..at + 4].iter().fold(0, |number, &digit| {
            seen |= HEXADECIMAL[usize::from(digit)];
            number << 4 | u32::from(HEXADECIMAL[usize::from(digit)])
        })
    };
    let words = [
        half(0) << 16 | half(4),
        half(9) << 16 | half(14),
        half(19) << 16 | half(24),
        half(28) << 16 | half(32),
    ];
    (seen < 16).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_back_any_id_as_it_was_written() {
        let mut names = Names::default();
        for id in [
            "0f0a3d41-1b2c-4d5e-8f90-00b1c2d3e4f5",
            "00000000-0000-0000-0000-000000000001",
            "0F0A3D41-1B2C-4D5E-8F90-00B1C2D3E4F5",
            "x",
        ] {
            assert_eq!(AuditId::new(id, &mut names).text(&names).as_deref(), Some(id));
        }
        assert_eq!(AuditId::new("", &mut names).text(&names), None);
    }
}
