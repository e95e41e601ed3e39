//! `klogscope follow`, against files that grow, rotate and outlive it.

mod compressed;
mod discovery;
mod harness;
mod rotation;
