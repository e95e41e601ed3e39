//! Fetches a log. The Content-Security-Policy, and not this code, decides which origins are allowed.

use gloo::net::http::Request;
use js_sys::{Array, Reflect, Uint8Array};
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, AbortSignal, Blob, ReadableStream, ReadableStreamDefaultReader, Url};

use crate::base::wording::shortened;

/// This much is gathered into each `Blob`, which the browser may move to disk.
const PART_LEN: u64 = 8 << 20;

/// Dropping it stops the downloads that were given its signal.
pub(super) struct Downloads(AbortController);

impl Downloads {
    pub(super) fn new() -> Self {
        Self(AbortController::new().expect("a browser with WebAssembly has this too"))
    }

    pub(super) fn signal(&self) -> AbortSignal {
        self.0.signal()
    }
}

impl Drop for Downloads {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Resolves a link to an absolute URL and a file name.
pub(super) fn resolve(link: &str) -> Result<(String, String), String> {
    let (page, shown) = (window().location(), shortened(link, 200));
    if page.protocol().is_ok_and(|scheme| scheme == "file:") {
        return Err(format!(
            "{shown} was not opened: the offline page fetches nothing. Drop the file on it instead."
        ));
    }
    let url = Url::new_with_base(link, &page.href().unwrap_or_default()).ok();
    let url = url
        .filter(|url| matches!(url.protocol().as_str(), "http:" | "https:"))
        .ok_or_else(|| format!("{shown} is not a web address."))?;
    let name = url.pathname().rsplit('/').find(|name| !name.is_empty()).map_or(url.host(), str::to_owned);
    Ok((url.href(), js_sys::decode_uri_component(&name).map_or(name, String::from)))
}

/// `progress` gets the bytes so far, and those that the server announced.
pub(super) async fn fetch(
    url: &str,
    name: &str,
    signal: &AbortSignal,
    progress: impl Fn(u64, u64),
) -> Result<Blob, String> {
    let response =
        Request::get(url).abort_signal(Some(signal)).send().await.map_err(|_| unreached(url, name))?;
    match response.status() {
        200..300 => {}
        status @ (401 | 403) => {
            return Err(format!(
                "{name} was refused by its server, with status {status}. Sign in there, and open the link again."
            ));
        }
        status @ (404 | 410) => {
            return Err(format!(
                "{name} was not found: its server answered with status {status}. It may have expired."
            ));
        }
        status => {
            return Err(format!("{name} could not be fetched: its server answered with status {status}."));
        }
    }
    let announced = response.headers().get("content-length").and_then(|len| len.parse().ok()).unwrap_or(0);
    gather(response.body(), |bytes| progress(bytes, announced)).await.map_err(|_| {
        format!(
            "The download of {name} was interrupted, so none of it is shown. Reload the page to try again."
        )
    })
}

/// The message for a request that got no answer. Browsers do not say why, so it names the likely causes.
fn unreached(url: &str, name: &str) -> String {
    let own = window().location().origin().unwrap_or_default();
    match Url::new(url).map(|url| url.origin()) {
        Ok(origin) if origin != own => format!(
            "{name} was not fetched from {origin}. This page may connect only to its own origin, and to those that its host has listed and that allow it by CORS. Download the file and drop it here."
        ),
        _ => format!(
            "{name} could not be fetched: the server cannot be reached, or it redirected to another origin."
        ),
    }
}

async fn gather(body: Option<ReadableStream>, progress: impl Fn(u64)) -> Result<Blob, JsValue> {
    let Some(body) = body else { return Blob::new() };
    let (reader, parts, chunks, mut bytes) =
        (ReadableStreamDefaultReader::new(&body)?, Array::new(), Array::new(), 0);
    while let Ok(chunk) =
        Reflect::get(&JsFuture::from(reader.read()).await?, &"value".into())?.dyn_into::<Uint8Array>()
    {
        chunks.push(&chunk);
        bytes += u64::from(chunk.length());
        if bytes > u64::from(parts.length() + 1) * PART_LEN {
            parts.push(&Blob::new_with_u8_array_sequence(&chunks)?.into());
            chunks.set_length(0);
        }
        progress(bytes);
    }
    Blob::new_with_blob_sequence(&parts.concat(&chunks))
}
