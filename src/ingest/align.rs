//! Corrects the assumed time zone and year of a log by comparing it with the other logs.

use std::collections::{BTreeMap, HashMap};

use super::StoreBuilder;
use crate::base::notes::Note;
use crate::base::time::clock_offset::{clock_lead, zone_near};
use crate::base::time::{DAY, MILLISECOND, SECOND, date_of};
use crate::extract::RequestSource;
use crate::model::{AuditId, Process, SpanId};
use crate::reader::Correction;

const SAMPLES_PER_PROCESS: u32 = 2000;
const SAMPLES_PER_KEY: usize = 8;
/// The votes needed to accept a zone offset. Without audit ids, similar requests sometimes agree by chance.
const FEWEST_VOTES: u32 = 3;
const HALF_A_YEAR: i64 = 183 * DAY;

/// The corrections that other logs supply for each file whose zone or year was assumed.
#[derive(Debug, Default)]
pub(crate) struct Alignment {
    pub(crate) corrections: BTreeMap<String, Correction>,
    /// Whether an assumption was wrong, so that the files must be read again.
    pub(crate) changes_times: bool,
}

impl Alignment {
    /// Drops the notes about an assumed zone or year that another log has since supplied.
    pub(crate) fn settle(&self, notes: &mut Vec<Note>) {
        notes.retain(|note| {
            let correction =
                self.corrections.get(note.file.as_deref().unwrap_or_default()).copied().unwrap_or_default();
            match note.name.as_str() {
                "zone_assumed" => correction.offset.is_none(),
                "year_assumed" => correction.near.is_none(),
                _ => true,
            }
        });
    }
}

impl StoreBuilder {
    /// Works out the clock corrections. Call this before [`StoreBuilder::finish`].
    pub(crate) fn alignment(&self) -> Alignment {
        let mut alignment = Alignment::default();
        let any_known = self.processes.all.iter().find_map(|process| process.known_time);
        for process in &self.processes.all {
            if let Some((guessed, known)) = process.guessed_time.zip(process.known_time.or(any_known)) {
                alignment.changes_times |= (guessed - known).abs() > HALF_A_YEAR;
                alignment.corrections.entry(process.file.clone()).or_default().near.get_or_insert(known);
            }
        }
        let mut votes =
            Vec::from_iter(self.zone_votes().into_iter().filter(|&(_, votes)| votes >= FEWEST_VOTES));
        votes.sort_by_key(|&(_, votes)| std::cmp::Reverse(votes));
        for ((file, offset), _) in votes {
            alignment.changes_times |=
                *alignment.corrections.entry(file.to_owned()).or_default().offset.get_or_insert(offset) != 0;
        }
        self.share_zones(&mut alignment);
        alignment
    }

    /// A log with no evidence of its own zone takes another log's, if the two overlap in
    /// time only in that zone.
    fn share_zones(&self, alignment: &mut Alignment) {
        let voted = |process: &Process| {
            alignment.corrections.get(&process.file).and_then(|correction| correction.offset)
        };
        let extent = |process: &Process| process.first_time.zip(process.latest_time);
        let anchor = self.processes.all.iter().find_map(|process| {
            let (first, last) = extent(process)?;
            let shift = voted(process).filter(|_| process.assumes_zone);
            Some((shift.or(process.shown_offset)?, first - shift.unwrap_or(0), last - shift.unwrap_or(0)))
        });
        let Some((offset, first, last)) = anchor else { return };
        for process in self.processes.all.iter().filter(|process| process.assumes_zone) {
            let overlaps = |shift: i64| {
                extent(process).is_some_and(|(start, end)| start - shift <= last && first <= end - shift)
            };
            if overlaps(offset) && (offset == 0 || !overlaps(0)) {
                alignment.changes_times |= *alignment
                    .corrections
                    .entry(process.file.clone())
                    .or_default()
                    .offset
                    .get_or_insert(offset)
                    != 0;
            }
        }
    }

    /// Votes for each (file, zone offset), from the file's requests that an audit log shows shifted by it.
    fn zone_votes(&self) -> BTreeMap<(&str, i64), u32> {
        let mut samples: HashMap<(AuditId, u32), Vec<SpanId>> = HashMap::new();
        let mut taken = vec![0; self.processes.all.len()];
        let audited =
            self.spans.all(|span| self.spans.attributes(span).sources.has(RequestSource::AuditComplete));
        if audited.is_empty() {
            return BTreeMap::new();
        }
        // Besides the first requests, sample across the whole log, since the audit log may start late.
        let stride = self.spans.len() / SAMPLES_PER_PROCESS + 1;
        for span in (0..self.spans.len()).filter(|&span| self.spans.is_request(span)) {
            let (attributes, process) = (self.spans.attributes(span), self.process_of(span));
            let count = &mut taken[process as usize];
            if self.processes.get(process).assumes_zone
                && !attributes.sources.has_audit()
                && (*count < SAMPLES_PER_PROCESS || span % stride == 0)
            {
                let spans = samples.entry((attributes.audit_id, attributes.fingerprint)).or_default();
                spans.extend((spans.len() < SAMPLES_PER_KEY).then_some(span));
                *count += 1;
            }
        }
        let mut votes = BTreeMap::new();
        for event in audited {
            let attributes = self.spans.attributes(event);
            for (id, weight, tolerance) in
                [(attributes.audit_id, FEWEST_VOTES, 60 * SECOND), (AuditId::NONE, 1, 10 * MILLISECOND)]
            {
                for &span in samples.get(&(id, attributes.fingerprint)).into_iter().flatten() {
                    let end = self.spans.end.get(span);
                    let lead = clock_lead(
                        end.rem_euclid(DAY),
                        Some(date_of(end).day() as u8),
                        self.spans.end.get(event),
                    );
                    let is_as_long =
                        (self.spans.duration(span) - self.spans.duration(event)).abs() <= tolerance;
                    if let Some(offset) =
                        lead.and_then(|lead| zone_near(lead, tolerance)).filter(|_| is_as_long)
                    {
                        *votes
                            .entry((self.processes.get(self.process_of(span)).file.as_str(), offset))
                            .or_default() += weight;
                    }
                }
            }
        }
        votes
    }
}
