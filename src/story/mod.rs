//! What a log tells beyond its findings: how each start went, and how two logs differ.

pub(crate) mod compare;
pub(crate) mod document;
pub(crate) mod lives;
pub(crate) mod startup;
