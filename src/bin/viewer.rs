//! The page.

fn main() {
    klogscope::shells::web::start_viewer();
}
