//! A log shipper's record, and a query.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    klogscope::shells::fuzzing::check_record(text);
    klogscope::shells::fuzzing::check_query(text);
});
