//! The browser shell: a page that draws, and a worker that holds the log and answers it.

mod link;
mod protocol;
mod ui;
mod worker;

/// Mounts the page.
pub fn start_viewer() {
    report_panics();
    leptos::mount::mount_to_body(ui::App);
}

/// Starts listening to the page.
pub fn start_worker() {
    report_panics();
    worker::listen();
}

fn report_panics() {
    std::panic::set_hook(Box::new(|panic| gloo::console::error!(panic.to_string())));
}
