//! Compact audit ids. They are nearly always UUIDs, which are stored inline instead of being interned.

use bytemuck::{Pod, Zeroable, cast};
use uuid::Uuid;

use super::{Name, Names};

/// The bytes of a UUID. Any other id is stored as three zero words and the number of its interned [`Name`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct AuditId([u32; 4]);

impl AuditId {
    pub(crate) const NONE: Self = Self([0; 4]);

    pub(crate) fn new(text: &str, names: &mut Names) -> Self {
        // Only a lower-case, hyphenated UUID can be turned back into the text that the log had.
        let is_usual =
            text.len() == 36 && !text.bytes().fold(false, |any, byte| any | byte.is_ascii_uppercase());
        match Uuid::try_parse(text)
            .ok()
            .filter(|_| is_usual)
            .map(|uuid| cast::<_, [u32; 4]>(uuid.into_bytes()))
        {
            _ if text.is_empty() => Self::NONE,
            None | Some([0, 0, 0, _]) => Self([0, 0, 0, names.intern(text).get()]),
            Some(words) => Self(words),
        }
    }

    fn name(self) -> Option<Name> {
        if let [0, 0, 0, number] = self.0 { Name::new(number) } else { None }
    }

    pub(super) fn renamed(self, rename: impl Fn(Name) -> Name) -> Self {
        self.name().map_or(self, |name| Self([0, 0, 0, rename(name).get()]))
    }

    /// A quick hash. Equal ids have equal digests, but different ids may collide.
    pub(crate) fn digest(self) -> u32 {
        self.0.into_iter().fold(0, |digest, word| (digest ^ word).wrapping_mul(0x9e37_79b1))
    }

    pub(crate) fn text(self, names: &Names) -> Option<String> {
        match self.0 {
            [0, 0, 0, _] => self.name().map(|name| names.text(name).to_owned()),
            words => Some(Uuid::from_bytes(cast(words)).to_string()),
        }
    }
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
