//! The worker: it reads the log once, and then answers the page's questions about it.

mod answer;
mod load;
mod scan;
mod search;
mod source;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use gloo::events::EventListener;
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use super::protocol::{Answer, ToPage, ToWorker, decode, encode};
use crate::findings::Finding;
use crate::index::Index;
use crate::query::Query;
use crate::query::complete::Vocabulary;
use crate::store::Store;
use scan::Survey;
use source::Source;

/// No borrow of `index` or `query` is held across a read, so answers can interleave.
struct Log {
    store: Store,
    source: Source,
    findings: Vec<Finding>,
    survey: OnceCell<Survey>,
    vocabulary: RefCell<Vocabulary>,
    index: RefCell<Index>,
    /// The query that `index` was built for.
    query: RefCell<Query>,
    /// Counts searches, so that one that was overtaken can tell.
    searches: Cell<u32>,
}

pub(super) fn listen() {
    let log: Rc<OnceCell<Log>> = Rc::default();
    let listener = EventListener::new(&scope(), "message", move |event| {
        let (data, log) = (event.unchecked_ref::<MessageEvent>().data(), log.clone());
        spawn_local(async move {
            match (log.get(), decode(&data)) {
                (None, _) => {
                    let files = Array::from(&data);
                    if let Some(opening) = decode(&files.shift()) {
                        load::open(opening, files.iter().map(JsCast::unchecked_into).collect(), &log).await;
                    }
                }
                (Some(log), Some(ToWorker::Search(text))) => search::run(log, &text).await,
                (Some(log), Some(ToWorker::Ask(question))) => {
                    let topic = question.topic();
                    post(&ToPage::Answer(
                        topic,
                        answer::answer(log, question).await.unwrap_or(Answer::FileChanged),
                    ));
                }
                (Some(_), None) => post(&ToPage::Failed(
                    "The page and its log reader differ in version. Reload the page.".to_owned(),
                )),
            }
        });
    });
    listener.forget();
    post(&ToPage::Ready);
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post_copies(files: &Array) {
    scope().post_message(files).expect("blobs can always be posted");
}

fn post(message: &ToPage) {
    scope().post_message(&encode(message)).expect("bytes can always be posted");
}
