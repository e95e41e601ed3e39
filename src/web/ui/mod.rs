//! Leptos components, and the canvas painter that they share.

mod app;
mod breakdown;
mod details;
mod files;
mod folder;
mod gestures;
mod help;
mod intake;
mod keys;
mod log_list;
mod moments;
mod motion;
mod opener;
mod overview;
mod painter;
mod scroller;
mod size;
mod state;
mod summary;
mod theme;
mod timeline;
mod tooltip;
mod viewer;
mod welcome;

pub(super) use app::App;
