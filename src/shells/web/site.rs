//! What the scripts in `site/` provide.

use wasm_bindgen::prelude::*;
use web_sys::Worker;

#[wasm_bindgen]
extern "C" {
    /// Starts a worker. Messages can be posted to it at once.
    #[wasm_bindgen(catch, js_name = spawnWorker)]
    pub(super) fn spawn_worker() -> Result<Worker, JsValue>;

    /// The address of one of the site's own files.
    #[wasm_bindgen(js_name = siteFile)]
    pub(super) fn site_file(name: &str) -> String;
}
