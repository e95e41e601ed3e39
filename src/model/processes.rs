//! The programs that wrote the entries: one for each file, and for each pod or unit within it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::extract::component::marks_apiserver;
use crate::extract::etcd::is_from_etcd;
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
    /// From wrappers. Empty when the file has none.
    label: String,
    /// Unique among all.
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) first_time: Option<i64>,
    pub(crate) latest_time: Option<i64>,
    /// Its first time in a year that was a guess, and its first in one that was not.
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
    /// Set when exactly one is an API server.
    pub(crate) only_server: Option<ProcessId>,
    ids: HashMap<(String, String), ProcessId>,
    latest: ProcessId,
}

impl Processes {
    #[inline(always)]
    pub(crate) fn get(&self, id: ProcessId) -> &Process {
        &self.all[id as usize]
    }

    /// Returns the entry's process, and the entry's time or else that of the one before it.
    pub(crate) fn observe(&mut self, entry: &Entry<'_>) -> (ProcessId, Option<i64>) {
        let (file, label) = (entry.file(), entry.process());
        // Both are mostly empty, and then no call is needed to compare them.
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

    /// Takes in further entries of the latest process, and returns that.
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

    /// Names each as briefly as keeps it apart, and lets a telling name outrank a guessed role.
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
