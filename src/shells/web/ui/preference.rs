//! What the page keeps in the browser. A change of format takes a new version in the key, and reads
//! the old one first.

use leptos::prelude::window;
use web_sys::Storage;

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

fn key(name: &str) -> String {
    format!("klogscope.v1.{name}")
}

pub(super) fn read(name: &str) -> Option<String> {
    storage()?.get_item(&key(name)).ok()?
}

/// Where storage is refused, a choice lasts until the page is closed.
pub(super) fn write(name: &str, value: Option<&str>) {
    let _ = storage().map(|storage| {
        value.map_or_else(|| storage.remove_item(&key(name)), |value| storage.set_item(&key(name), value))
    });
}
