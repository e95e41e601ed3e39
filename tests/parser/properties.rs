//! Rules that hold for any input, checked on seeded damage to the sample.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::harness::{Log, flatten, micros, options, read_chunks};
use crate::support::SAMPLE;

const SPLICES: [&[u8]; 14] = [
    b"\n",
    b"\r\n",
    b" ",
    b"]",
    b"\"",
    b"\\",
    b"\xff",
    "é".as_bytes(),
    b"9",
    b"99999999999",
    b"-",
    b"\0",
    b" I0229 23:59:60.999999 1 a.go:1] ",
    b"\nTrace[1]: [\"x\" 1ms (00:00:00.000)",
];

/// Long enough to outlast the look-ahead, so that cuts reach the streaming code.
fn damaged_log() -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), 0..40_usize, prop::sample::select(&SPLICES[..]));
    (any::<bool>(), prop::collection::vec(edit, 0..300)).prop_map(|(flat, edits)| {
        let mut bytes = if flat { flatten(&SAMPLE.repeat(2)) } else { SAMPLE.repeat(2) }.into_bytes();
        for (at, removed, inserted) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + removed * removed / 40).min(bytes.len()), inserted.iter().copied());
        }
        bytes
    })
}

fn assert_children_inside(parent: &Value) {
    let interval = |item: &Value| {
        micros(&item["start"])..=micros(&item["start"]) + item["duration_us"].as_i64().unwrap()
    };
    for child in parent["children"].as_array().into_iter().flatten() {
        let (outer, inner) = (interval(parent), interval(child));
        assert!(
            !inner.is_empty() && outer.contains(inner.start()) && outer.contains(inner.end()),
            "{parent}"
        );
        assert_children_inside(child);
    }
}

pub fn assert_consistent(log: &Log) {
    log.traces().into_iter().for_each(assert_children_inside);
    for request in &log.requests {
        let split = request.time_us;
        let parts = [split.storage, split.webhook, split.queue, split.response, split.other];
        assert!(
            parts.iter().all(|&part| part >= 0) && parts.iter().sum::<i64>() == request.duration_us,
            "{request:?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn chunk_cuts_change_nothing(bytes in damaged_log(), chunk_len in prop_oneof![1..8_usize, 8..5000_usize]) {
        prop_assert!(read_chunks(bytes.chunks(chunk_len), options()) == read_chunks([&bytes[..]], options()));
    }

    #[test]
    fn times_nest_and_add_up(bytes in damaged_log()) {
        assert_consistent(&read_chunks([&bytes[..]], options()).unwrap());
    }

    #[test]
    fn only_padding_lies_outside_entries(bytes in damaged_log()) {
        let log = read_chunks([&bytes[..]], options()).unwrap();
        let mut end = 0;
        for range in log.ranges.iter().cloned().chain(std::iter::once(bytes.len() as u64..0)) {
            prop_assert!(bytes[end..range.start as usize].iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace()));
            end = range.end as usize;
        }
    }
}
