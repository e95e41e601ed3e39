//! The same bytes as the inside of each container.

#![no_main]

const SIGNATURES: [&[u8]; 4] = [b"", b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for signature in SIGNATURES {
        klogscope::shells::fuzzing::check_survives(&[signature, bytes].concat());
    }
});
