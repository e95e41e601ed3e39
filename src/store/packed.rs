//! For `#[serde(with)]`: a column as one block of bytes. Between workers that is several times as
//! fast as value by value. Both ends come from one build, so the layout may change freely.

use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};
use serde::{Deserialize, Deserializer, Serializer};
use string_interner::Symbol;

use super::audit_id::AuditId;
use super::bars::About;
use super::column::Column;
use super::{Name, Node};
use crate::ChildKind;
use crate::analysis::call::Sources;

pub(super) trait Packed: Copy {
    type Plain: Pod;

    fn pack(self) -> Self::Plain;
    fn unpack(plain: Self::Plain) -> Self;
}

pub(super) fn serialize<T: Packed, S: Serializer>(column: &Column<T>, out: S) -> Result<S::Ok, S::Error> {
    let mut plain = Vec::with_capacity(column.len() as usize);
    column.pages().iter().for_each(|page| plain.extend(page.iter().map(|value| value.pack())));
    out.serialize_bytes(cast_slice(&plain))
}

pub(super) fn deserialize<'de, T: Packed, D: Deserializer<'de>>(input: D) -> Result<Column<T>, D::Error> {
    Ok(Column::of_bytes(<&[u8]>::deserialize(input)?, size_of::<T::Plain>(), |bytes| {
        T::unpack(pod_read_unaligned(bytes))
    }))
}

macro_rules! packed_as_they_are {
    ($($plain:ty),*) => {$(
        impl Packed for $plain {
            type Plain = Self;

            fn pack(self) -> Self { self }
            fn unpack(plain: Self) -> Self { plain }
        }
    )*};
}
packed_as_they_are!(u32, i64, [u8; 5], [u32; 2]);

impl Packed for bool {
    type Plain = u8;

    fn pack(self) -> u8 {
        self.into()
    }
    fn unpack(plain: u8) -> Self {
        plain != 0
    }
}

impl Packed for Name {
    type Plain = u32;

    #[inline]
    fn pack(self) -> u32 {
        self.to_usize() as u32
    }
    #[inline]
    fn unpack(plain: u32) -> Self {
        Self::try_from_usize(plain as usize).expect("it was a name when it was packed")
    }
}

impl Packed for Option<Name> {
    type Plain = u32;

    #[inline]
    fn pack(self) -> u32 {
        self.map_or(u32::MAX, Name::pack)
    }
    #[inline]
    fn unpack(plain: u32) -> Self {
        (plain != u32::MAX).then(|| Name::unpack(plain))
    }
}

impl Packed for Node {
    type Plain = [u64; 3];

    #[inline]
    fn pack(self) -> [u64; 3] {
        let Self { start, end, name, level, depth, kind, end_estimated } = self;
        let small = [level, depth, (kind == ChildKind::Span).into(), end_estimated.into()];
        [start as u64, end as u64, cast([name.pack(), cast(small)])]
    }

    #[inline]
    fn unpack([start, end, rest]: [u64; 3]) -> Self {
        let [name, small]: [u32; 2] = cast(rest);
        let [level, depth, is_span, end_estimated]: [u8; 4] = cast(small);
        let kind = if is_span == 0 { ChildKind::Step } else { ChildKind::Span };
        Self {
            start: start as i64,
            end: end as i64,
            name: Name::unpack(name),
            level,
            depth,
            kind,
            end_estimated: end_estimated != 0,
        }
    }
}

impl Packed for About {
    type Plain = [u32; 13];

    #[inline]
    fn pack(self) -> [u32; 13] {
        let Self {
            action,
            subject,
            object,
            namespace,
            client,
            agent,
            audit_id: AuditId([a, b, c, d]),
            fingerprint,
            status,
            sources,
            is_complete,
            is_rejected,
            has_error,
            levels,
        } = self;
        let status = status.map_or(u32::MAX, u32::from);
        let flags = u8::from(is_complete) | u8::from(is_rejected) << 1 | u8::from(has_error) << 2;
        let small = cast([sources.0, levels, flags, 0]);
        [
            action.pack(),
            subject.pack(),
            object.pack(),
            namespace.pack(),
            client.pack(),
            agent.pack(),
            a,
            b,
            c,
            d,
            fingerprint,
            status,
            small,
        ]
    }

    #[inline]
    fn unpack(plain: [u32; 13]) -> Self {
        let [action, subject, object, namespace, client, agent, a, b, c, d, fingerprint, status, small] =
            plain;
        let [sources, levels, flags, _]: [u8; 4] = cast(small);
        Self {
            action: Name::unpack(action),
            subject: Packed::unpack(subject),
            object: Packed::unpack(object),
            namespace: Packed::unpack(namespace),
            client: Packed::unpack(client),
            agent: Packed::unpack(agent),
            audit_id: AuditId([a, b, c, d]),
            fingerprint,
            status: status.try_into().ok(),
            sources: Sources(sources),
            is_complete: flags & 1 != 0,
            is_rejected: flags & 2 != 0,
            has_error: flags & 4 != 0,
            levels,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_of_a_bar_comes_back() {
        let name = Name::unpack;
        for bit in 0..4 {
            let about = About {
                action: name(0),
                subject: Some(name(1)),
                object: Some(name(2)).filter(|_| bit > 0),
                namespace: Some(name(3)),
                client: Some(name(4)),
                agent: Some(name(5)),
                audit_id: AuditId([6, 7, 8, 9]),
                fingerprint: 10,
                status: [None, Some(0), Some(429), Some(u16::MAX)][bit],
                sources: Sources(11),
                is_complete: bit == 0,
                is_rejected: bit == 1,
                has_error: bit == 2,
                levels: 12,
            };
            assert_eq!(format!("{:?}", About::unpack(about.pack())), format!("{about:?}"));
        }
    }
}
