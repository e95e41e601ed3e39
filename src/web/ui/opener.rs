//! Opening a log. The one on screen stays there until its successor has loaded.

use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileList};

use crate::web::link::Link;
use crate::web::protocol::{Opened, ToPage};

const SAMPLE: &str = "sample.log";

#[derive(Clone)]
pub(super) struct OpenLog {
    pub(super) name: String,
    pub(super) link: Rc<Link>,
    pub(super) opened: Rc<Opened>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Loading {
    pub(super) name: String,
    pub(super) bytes_read: u64,
    pub(super) bytes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Problem {
    pub(super) message: String,
    /// Choosing the file again would help.
    pub(super) offers_reload: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Opener {
    pub(super) log: RwSignal<Option<OpenLog>, LocalStorage>,
    pub(super) loading: RwSignal<Option<Loading>>,
    pub(super) problem: RwSignal<Option<Problem>>,
    pub(super) chooser: NodeRef<leptos::html::Input>,
    /// The worker of the log that is loading.
    newcomer: StoredValue<Option<Rc<Link>>, LocalStorage>,
}

impl Opener {
    pub(super) fn new() -> Self {
        Self {
            log: RwSignal::new_local(None),
            loading: RwSignal::new(None),
            problem: RwSignal::new(None),
            chooser: NodeRef::new(),
            newcomer: StoredValue::new_local(None),
        }
    }

    pub(super) fn choose(self) {
        self.chooser.get_untracked().inspect(|input| input.click());
    }

    pub(super) fn open_first(self, files: &FileList) {
        let Some(file) = files.get(0) else { return };
        self.open(file.name(), file.clone().into());
        if files.length() > 1 {
            self.report(format!("One log is shown at a time, so only {} was opened.", file.name()));
        }
    }

    pub(super) fn open_text(self, text: &str) {
        match Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into())) {
            Ok(blob) => self.open("Pasted text".to_owned(), blob),
            Err(_) => {
                self.report("The pasted text is too large. Save it as a file and open that.".to_owned())
            }
        }
    }

    pub(super) fn open_sample(self) {
        self.begin(SAMPLE.to_owned(), 0);
        spawn_local(async move {
            let blob = fetch_sample().await;
            let is_still_wanted =
                self.loading.with_untracked(Option::is_some) && self.newcomer.with_value(Option::is_none);
            match blob {
                _ if !is_still_wanted => {}
                Some(blob) => self.open(SAMPLE.to_owned(), blob),
                None => self.fail(format!("{SAMPLE} could not be fetched from this site.")),
            }
        });
    }

    fn begin(self, name: String, bytes: u64) {
        self.newcomer.set_value(None);
        self.problem.set(None);
        self.loading.set(Some(Loading { name, bytes_read: 0, bytes }));
    }

    fn open(self, name: String, blob: Blob) {
        self.begin(name.clone(), blob.size() as u64);
        let Ok(link) = Link::open(blob) else {
            return self.fail("This browser did not let the log reader start.".to_owned());
        };
        link.listen(move |message| match message {
            ToPage::Progress { bytes_read } => self
                .loading
                .update(|loading| loading.iter_mut().for_each(|loading| loading.bytes_read = bytes_read)),
            ToPage::Opened(opened) => self.show(name.clone(), *opened),
            ToPage::Failed(reason) => self.fail(format!("{name}: {reason}")),
            _ => {}
        });
        self.newcomer.set_value(Some(link));
    }

    fn show(self, name: String, opened: Opened) {
        let Some(link) = self.newcomer.get_value() else { return };
        self.cancel();
        if let Some(reason) = &opened.cut_short {
            self.report(format!("{name}: {reason}"));
        }
        self.log.set(Some(OpenLog { name, link, opened: Rc::new(opened) }));
    }

    pub(super) fn cancel(self) {
        self.newcomer.set_value(None);
        self.loading.set(None);
    }

    pub(super) fn close(self) {
        self.problem.set(None);
        self.log.set(None);
    }

    fn fail(self, message: String) {
        self.cancel();
        self.report(message);
    }

    pub(super) fn report(self, message: String) {
        self.problem.set(Some(Problem { message, offers_reload: false }));
    }

    pub(super) fn report_changed_file(self) {
        let message = "The file has changed since it was opened, so the browser no longer lets its text be read. \
            The pictures still show what was loaded.";
        self.problem.set(Some(Problem { message: message.to_owned(), offers_reload: true }));
    }
}

async fn fetch_sample() -> Option<Blob> {
    let response =
        gloo::net::http::Request::get(SAMPLE).send().await.ok().filter(|response| response.ok())?;
    JsFuture::from(web_sys::Response::from(response).blob().ok()?).await.ok()?.dyn_into().ok()
}
