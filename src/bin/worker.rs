//! The worker that holds the log.

#[cfg(all(target_family = "wasm", not(debug_assertions), not(target_feature = "simd128")))]
compile_error!("a release of the worker needs `-C target-feature=+simd128`; build it with `make site`");

fn main() {
    klogscope::shells::web::start_worker();
}
