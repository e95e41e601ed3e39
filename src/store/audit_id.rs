use string_interner::Symbol;

use super::names::{Name, Names};

/// An audit id in sixteen bytes: the UUID that it nearly always is, or the number of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AuditId([u32; 4]);

const HYPHENS: [usize; 4] = [8, 13, 18, 23];

impl AuditId {
    pub(crate) const NONE: Self = Self([0; 4]);

    pub(super) fn new(text: &str, names: &mut Names) -> Self {
        match uuid(text.as_bytes()) {
            _ if text.is_empty() => Self::NONE,
            Some(number) if number >> 32 != 0 => Self([96, 64, 32, 0].map(|shift| (number >> shift) as u32)),
            _ => Self([0, 0, 0, names.intern(text).to_usize() as u32 + 1]),
        }
    }

    pub(crate) fn text(self, names: &Names) -> Option<String> {
        match self.0 {
            [0, 0, 0, name] => {
                Name::try_from_usize(name.checked_sub(1)? as usize).map(|name| names.text(name).to_owned())
            }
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

fn uuid(text: &[u8]) -> Option<u128> {
    text.as_array::<36>()?.iter().enumerate().try_fold(0, |number, (at, &byte)| {
        match (byte, HYPHENS.contains(&at)) {
            (b'-', true) => Some(number),
            (b'0'..=b'9', false) => Some(number << 4 | u128::from(byte - b'0')),
            (b'a'..=b'f', false) => Some(number << 4 | u128::from(byte - b'a' + 10)),
            _ => None,
        }
    })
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
