//! Wrappers, exports and every format, and all that is built from their entries.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    klogscope::shells::fuzzing::check_cuts(bytes);
    klogscope::shells::fuzzing::check_analysis(bytes);
});
