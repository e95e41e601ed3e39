//! The command line.

fn main() -> std::process::ExitCode {
    klogscope::shells::cli::run()
}
