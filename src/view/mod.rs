//! What the page shows, as plain data: indexes over the model, scenes to draw, and the text of panels.

pub(crate) mod index;
pub(crate) mod panels;
pub(crate) mod scene;
