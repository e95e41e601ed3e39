//! The programs that wrote the entries: one for each file, and for each pod or unit within it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::extract::{is_from_etcd, marks_apiserver};
use crate::reader::Entry;
use crate::syntax::other_formats::EntryFormat;

pub(crate) type ProcessId = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Role {
    Apiserver,
    Etcd,
    /// A file of nothing but audit events.
    Audit,
    #[default]
    Other,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Process {
    pub(crate) file: String,
    /// The pod or unit that the lines' wrapper names. Empty when the file has no wrappers.
    label: String,
    /// The name to display, unique among all processes.
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) first_time: Option<i64>,
    pub(crate) latest_time: Option<i64>,
    /// The first timestamp whose year was guessed, and the first whose year was known.
    pub(crate) guessed_time: Option<i64>,
    pub(crate) known_time: Option<i64>,
    pub(crate) assumes_zone: bool,
    pub(crate) shown_offset: Option<i64>,
}

impl Process {
    pub(crate) fn is_named_after_its_file(&self) -> bool {
        self.label.is_empty()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Processes {
    pub(crate) all: Vec<Process>,
    /// The API server, if exactly one process is one.
    pub(crate) only_server: Option<ProcessId>,
    ids: HashMap<(String, String), ProcessId>,
    latest: ProcessId,
}

impl Processes {
    #[inline(always)]
    pub(crate) fn get(&self, id: ProcessId) -> &Process {
        &self.all[id as usize]
    }

    /// Returns the entry's process and time. An entry without a time gets the latest time of its process.
    pub(crate) fn observe(&mut self, entry: &Entry<'_>) -> (ProcessId, Option<i64>) {
        let (file, label) = (entry.file(), entry.process());
        // The file and the label are usually empty, and checking the length first then saves a call.
        let differs =
            |known: &str, text: &str| known.len() != text.len() || (!text.is_empty() && known != text);
        if self
            .all
            .get(self.latest as usize)
            .is_none_or(|latest| differs(&latest.label, label) || differs(&latest.file, file))
        {
            self.latest = self.find_or_add((file.to_owned(), label.to_owned()));
        }
        let process = &mut self.all[self.latest as usize];
        let trace_end = || entry.trace().and_then(|trace| Some(trace.start()?.0 + trace.duration_us()));
        process.latest_time = entry.time().map(|time| time.0).or_else(trace_end).or(process.latest_time);
        process.first_time = process.first_time.or(process.latest_time);
        if let Some(time) = entry.time().filter(|_| entry.is_recognised()) {
            if entry.assumes_year { &mut process.guessed_time } else { &mut process.known_time }
                .get_or_insert(time.0);
        }
        process.assumes_zone |= entry.assumes_zone;
        process.shown_offset = process.shown_offset.or(entry.shown_offset);
        if process.role != Role::Apiserver {
            process.role = process.role.min(role_shown_by(entry));
        }
        (self.latest, process.latest_time)
    }

    /// Merges in what a parsed slice saw of the most recently observed process, and
    /// returns that process's id.
    pub(crate) fn continue_with(&mut self, later: &Process) -> ProcessId {
        let process = &mut self.all[self.latest as usize];
        process.role = process.role.min(later.role);
        process.first_time = process.first_time.or(later.first_time);
        process.latest_time = later.latest_time.or(process.latest_time);
        process.guessed_time = process.guessed_time.or(later.guessed_time);
        process.known_time = process.known_time.or(later.known_time);
        process.assumes_zone |= later.assumes_zone;
        process.shown_offset = process.shown_offset.or(later.shown_offset);
        self.latest
    }

    fn find_or_add(&mut self, key: (String, String)) -> ProcessId {
        *self.ids.entry(key).or_insert_with_key(|(file, label)| {
            self.all.push(Process { file: file.clone(), label: label.clone(), ..Process::default() });
            self.all.len() as ProcessId - 1
        })
    }

    /// Gives each process the shortest name that is unique. A process whose entries showed no role is taken
    /// for an API server if its name says so.
    pub(crate) fn finish(&mut self) {
        let brief = |process: &Process| match process.label.as_str() {
            "" => process.file.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            label => label.to_owned(),
        };
        let mut uses: HashMap<String, u32> = HashMap::new();
        self.all.iter().for_each(|process| *uses.entry(brief(process)).or_default() += 1);
        for process in &mut self.all {
            process.name = brief(process);
            if uses[&process.name] > 1 {
                process.name = format!("{} {}", process.file, process.label).trim().to_owned();
            }
            if process.role == Role::Other
                && process.name.contains("apiserver")
                && !process.name.contains("operator")
            {
                process.role = Role::Apiserver;
            }
        }
        let mut servers =
            (0..).zip(&self.all).filter(|(_, process)| process.role == Role::Apiserver).map(|(id, _)| id);
        self.only_server = servers.next().filter(|_| servers.next().is_none());
    }
}

fn role_shown_by(entry: &Entry<'_>) -> Role {
    match entry.form {
        EntryFormat::Audit => Role::Audit,
        _ if is_from_etcd(entry) => Role::Etcd,
        _ if marks_apiserver(entry) => Role::Apiserver,
        _ => Role::Other,
    }
}
