//! The page.

fn main() {
    klogscope::web::start_viewer();
}
