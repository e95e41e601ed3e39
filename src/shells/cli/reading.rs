//! A session over the files that the arguments name, with its notes and failures as the terminal shows them.

use std::collections::BTreeMap;

use pollster::block_on;

use super::args::Inputs;
use super::clock_sample::ClockSample;
use super::file::File;
use super::inputs::{Location, find_entry, with_remedy};
use super::{Outcome, terminal};
use crate::base::notes::Note;
use crate::ingest::StoreBuilder;
use crate::model::Store;
use crate::reader::{Entry, Options};
use crate::session::{Failure, Input, KeepAll, Session, Sink};

pub(super) struct Reading(Session<File>);

impl Reading {
    pub(super) fn new(arguments: &Inputs, options: &Options) -> Self {
        Self::of(Location::gather(arguments, false), options)
    }

    /// Like `new`, but copies pipes to disk so that they can be read more than once.
    pub(super) fn repeatable(arguments: &Inputs, options: &Options) -> Self {
        Self::of(Location::gather(arguments, true), options)
    }

    fn of(locations: Vec<Location>, options: &Options) -> Self {
        let names_entries = locations.len() > 1 || locations.iter().any(|location| location.folder.is_some());
        Self(Session::new(locations.into_iter().map(File::new).collect(), options.clone(), names_entries))
    }

    pub(super) fn first_name(&self) -> &str {
        self.0.inputs[0].name()
    }

    pub(super) fn hide_progress(&mut self) {
        self.0.inputs.iter_mut().for_each(|input| input.shows_progress = false);
    }

    /// Whether the inputs hold more than one file. A packed input is read up to its first entry to tell.
    pub(super) fn has_several_files(&mut self) -> bool {
        let [File { location: input, .. }] = &mut self.0.inputs[..] else { return true };
        let is_member = |(reader, _)| find_entry(reader, |entry| Some(!entry.file().is_empty()));
        input.is_packed && input.open().ok().and_then(is_member) == Some(true)
    }

    /// Makes a sampling pass over all files, so that later passes correct their clocks against each other.
    pub(super) fn align_clocks(&mut self) {
        let sample = self.read(&mut ClockSample::default());
        self.0.align(&sample);
    }

    pub(super) fn load(&mut self) -> Store {
        block_on(self.0.load(&mut KeepAll))
    }

    pub(super) fn read(&mut self, sink: &mut impl Sink) -> StoreBuilder {
        block_on(self.0.pass(sink))
    }

    pub(super) fn for_each(&mut self, mut visit: impl FnMut(&Entry<'_>)) {
        self.read(&mut |_: &mut StoreBuilder, entry: &Entry<'_>| visit(entry));
    }

    /// Prints the notes and failures. Returns the notes, each with the name of its file.
    pub(super) fn report(&self) -> (Outcome, Vec<(String, Note)>) {
        let named = |note: Note| (note.file.clone().unwrap_or_else(|| self.first_name().to_owned()), note);
        let (notes, mut outcome) = (Vec::from_iter(self.0.notes().into_iter().map(named)), Outcome::Done);
        for (name, note) in &notes {
            terminal::warn(&format!("{name}: {}", with_remedy(note).unwrap_or_else(|| note.to_string())));
        }
        let (mut problems, mut folders) = (self.0.problems.iter().peekable(), BTreeMap::new());
        for (at, File { location, .. }) in self.0.inputs.iter().enumerate() {
            let failure = problems.next_if(|problem| problem.input == at).map(|problem| &problem.failure);
            if let Some(folder) = &location.folder {
                *folders.entry(folder).or_insert(false) |= failure.is_none();
            }
            let Some(failure) = failure else { continue };
            terminal::warn(&format!("{}: {failure}", location.name));
            // A folder may hold other things beside logs.
            if location.folder.is_none() || !matches!(failure, Failure::NotALog(_)) {
                outcome = Outcome::BadInput;
            }
        }
        for (folder, _) in folders.into_iter().filter(|&(_, has_log)| !has_log) {
            terminal::warn(&format!("{}: this folder holds no log", folder.display()));
            outcome = Outcome::BadInput;
        }
        (outcome, notes)
    }
}
