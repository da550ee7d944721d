#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ashlab::fuzz::text(bytes));
