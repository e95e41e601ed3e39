//! The page's end of one worker, which holds one log.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use gloo::events::EventListener;
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, BlobPropertyBag, ErrorEvent, MessageEvent, Url, Worker};

use super::protocol::{Opening, Question, TOPICS, ToPage, ToWorker, decode, encode};

/// The worker's address carries the files to load, so that this text needs no escaping.
const LOADER: &str = r#"
const [script, wasm] = decodeURIComponent(location.hash.slice(1)).split(" ");
addEventListener("unhandledrejection", (event) => reportError(event.reason));
importScripts(script);
wasm_bindgen({ module_or_path: wasm });
"#;

#[derive(Default)]
enum Slot {
    #[default]
    Idle,
    /// A question is with the worker; this one, if any, goes next.
    Busy(Option<Question>),
}

type Listener = Rc<dyn Fn(ToPage)>;

/// Dropping it stops the worker and frees the log.
pub(super) struct Link {
    worker: Worker,
    loader_url: String,
    /// The files, until the worker is ready for them.
    unsent: RefCell<Option<Array>>,
    /// The worker's copies, which stay readable when the files change.
    pub(super) copies: Rc<RefCell<Vec<Blob>>>,
    slots: RefCell<[Slot; TOPICS]>,
    listener: RefCell<Option<Listener>>,
    _events: [EventListener; 3],
}

impl Link {
    /// Starts a worker that reads `files`.
    pub(super) fn open<'a>(
        opening: &Opening,
        files: impl Iterator<Item = &'a Blob>,
    ) -> Result<Rc<Self>, JsValue> {
        let log: Array = [encode(opening)].into_iter().chain(files.map(JsValue::from)).collect();
        // Only a worker from a `blob:` address is bound by the page's Content-Security-Policy.
        let kind = BlobPropertyBag::new();
        kind.set_type("text/javascript");
        let loader = Blob::new_with_str_sequence_and_options(&Array::of1(&LOADER.into()), &kind)?;
        let loader_url = Url::create_object_url_with_blob(&loader)?;
        let base = gloo::utils::document().base_uri()?.unwrap_or_default();
        let locate = |file| Url::new_with_base(file, &base).map(|url| url.href());
        let files =
            js_sys::encode_uri_component(&format!("{} {}", locate("worker.js")?, locate("worker_bg.wasm")?));
        let worker = Worker::new(&format!("{loader_url}#{files}"))?;

        Ok(Rc::new_cyclic(|link: &Weak<Self>| {
            let on = |event, read: fn(&web_sys::Event) -> Option<ToPage>| {
                let link = link.clone();
                EventListener::new(&worker, event, move |event| {
                    if let Some((link, message)) = link.upgrade().zip(read(event)) {
                        link.receive(message);
                    }
                })
            };
            let copies = Rc::<RefCell<Vec<Blob>>>::default();
            let received = copies.clone();
            let events = [
                EventListener::new(&worker, "message", move |event| {
                    if let Ok(files) = event.unchecked_ref::<MessageEvent>().data().dyn_into::<Array>() {
                        received.replace(files.iter().map(JsCast::unchecked_into).collect());
                    }
                }),
                on("message", |event| decode(&event.dyn_ref::<MessageEvent>()?.data())),
                on("error", |event| {
                    let reason = event
                        .dyn_ref::<ErrorEvent>()
                        .map_or("it could not be loaded".to_owned(), ErrorEvent::message);
                    Some(ToPage::Failed(format!("The log reader stopped: {reason}")))
                }),
            ];
            Self {
                worker,
                loader_url,
                unsent: RefCell::new(Some(log)),
                copies,
                slots: RefCell::default(),
                listener: RefCell::default(),
                _events: events,
            }
        }))
    }

    /// Replaces the receiver of the worker's messages.
    pub(super) fn listen(&self, listener: impl Fn(ToPage) + 'static) {
        self.listener.replace(Some(Rc::new(listener)));
    }

    /// At most one question per topic is with the worker. Of those that wait, only the latest is kept.
    pub(super) fn ask(&self, question: Question) {
        match &mut self.slots.borrow_mut()[question.topic()] {
            Slot::Busy(next) => *next = Some(question),
            idle => {
                *idle = Slot::Busy(None);
                self.post(&encode(&ToWorker::Ask(question)));
            }
        }
    }

    pub(super) fn search(&self, query: String) {
        self.post(&encode(&ToWorker::Search(query)));
    }

    fn post(&self, message: &JsValue) {
        self.worker.post_message(message).expect("bytes and blobs can always be posted");
    }

    fn receive(&self, message: ToPage) {
        match &message {
            ToPage::Ready => self.unsent.take().into_iter().for_each(|log| self.post(&log)),
            ToPage::Answer(topic, answer) => {
                let slot = std::mem::take(&mut self.slots.borrow_mut()[*topic]);
                if let Slot::Busy(Some(next)) = slot {
                    self.ask(next);
                    if !answer.is_picture() {
                        return;
                    }
                }
            }
            _ => {}
        }
        let listener = self.listener.borrow().clone();
        listener.inspect(|listener| listener(message));
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.terminate();
        // A failure here leaks only the loader's few lines.
        let _ = Url::revoke_object_url(&self.loader_url);
    }
}
