//! What a server says as it starts and stops, in the wording of 1.18 to 1.34.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::event::{Event, EventKind, word_after};
use crate::base::scan;
use crate::base::scan::contains;
use crate::reader::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Milestone {
    Version,
    /// With its value as the detail.
    Setting,
    MutatingPlugins,
    ValidatingPlugins,
    GroupAdded,
    GroupSkipped,
    GroupDisabled,
    /// A custom resource definition was added or changed.
    Definition,
    Controller,
    Serving,
    CacheAwaited,
    QuotaEvaluator,
    /// With the addresses as the detail.
    ServiceAddress,
    ShuttingDown,
}

impl Milestone {
    /// For the few that are cited as evidence.
    pub(crate) fn wording(self) -> &'static str {
        match self {
            Self::Version => "Started as",
            Self::Serving => "Serving on",
            Self::ShuttingDown => "Shutting down",
            _ => "",
        }
    }
}

/// Flags that bear on speed, on storage or on what is logged. At `-v=1` the server prints every flag.
const RELEVANT_FLAGS: [&str; 14] = [
    "audit-log-mode",
    "audit-log-path",
    "authorization-mode",
    "disable-admission-plugins",
    "enable-admission-plugins",
    "enable-priority-and-fairness",
    "etcd-servers",
    "feature-gates",
    "logging-format",
    "max-mutating-requests-inflight",
    "max-requests-inflight",
    "request-timeout",
    "v",
    "watch-cache",
];

/// `message` is the entry's, without an opening quote.
#[inline]
pub(super) fn of<'a>(entry: &Entry<'a>, message: &'a str) -> Option<Event<'a>> {
    use Milestone::*;
    let after = |start: &str| message.strip_prefix(start);
    let named = |milestone, subject: &'a str| Event::new(EventKind::Start(milestone), subject.trim());
    let with = |milestone, subject: Cow<'a, str>, detail: Cow<'a, str>| Event {
        kind: EventKind::Start(milestone),
        subject,
        detail,
    };
    let setting =
        |name: &'a str, value: &'a str| with(Setting, name.into(), value.trim().trim_matches('"').into());
    let field = |key: &str| {
        entry.message_and_fields().1.into_iter().find(|field| field.key == key).map(|field| field.value)
    };
    Some(match message.as_bytes().first()? {
        b'V' if matches!(entry.source_stem(), "server" | "") => {
            named(Version, after("Version: ").filter(|version| version.starts_with('v'))?)
        }
        b'F' => after("FLAG: --")?
            .split_once('=')
            .filter(|(flag, _)| RELEVANT_FLAGS.contains(flag))
            .map(|(flag, value)| setting(flag, value))?,
        b'e' => setting("external host", after("external host was not specified, using ")?),
        b'G' if message.starts_with("Golang settings") => {
            let set = entry
                .message_and_fields()
                .1
                .into_iter()
                .filter(|field| field.key.starts_with("GO") && !field.value.is_empty());
            with(
                Setting,
                "Go runtime".into(),
                Vec::from_iter(set.map(|field| format!("{}={}", field.key, field.value))).join(" ").into(),
            )
        }
        b'U' => match after("Updating CRD OpenAPI spec because ") {
            Some(rest) => named(Definition, rest.split(' ').next()?.split_once('.')?.1),
            None => after("Using reconciler: ")
                .map(|name| setting("endpoint reconciler", name))
                .or_else(|| Some(setting("audit backend", after("Using audit backend: ")?)))?,
        },
        b'L' => {
            let (kind, list) = scan::around(
                after("Loaded ")?,
                " admission controller(s) successfully in the following order: ",
            )?;
            named(
                if kind.ends_with("mutating") { MutatingPlugins } else { ValidatingPlugins },
                list.trim_end().trim_end_matches('.'),
            )
        }
        b'A' => {
            // The core group has no name, and a flattened log has lost the space that stood for it.
            match after("Adding GroupVersion ").and_then(|rest| scan::around(rest, " to ")) {
                Some((added, _)) => match scan::split_once(added.trim_start(), b' ') {
                    Some((group, version)) => {
                        with(GroupAdded, [group, "/", version].concat().into(), "".into())
                    }
                    None => named(GroupAdded, added.trim_start()),
                },
                None => named(
                    GroupDisabled,
                    word_after(message, "API group ").filter(|_| contains(message, "is not enabled"))?,
                ),
            }
        }
        b'E' => named(
            GroupAdded,
            after("Enabling API group \"")?.split('"').next().filter(|group| !group.is_empty())?,
        ),
        b'S' | b's' => {
            if let Some(rest) =
                after("Skipping API ").filter(|rest| contains(rest, " because it has no resources"))
            {
                named(GroupSkipped, scan::split(rest, b' ').next()?)
            } else if message.starts_with("Skipping disabled API group") {
                named(GroupDisabled, word_after(message, "group ")?)
            } else if let Some(address) = after("Serving securely on ") {
                named(Serving, address)
            } else if message.starts_with("Shutting down kubernetes service endpoint reconciler") {
                named(ShuttingDown, "")
            } else {
                with(Controller, controller(after("Starting ").or(after("starting "))?, field)?, "".into())
            }
        }
        b'W' if message.starts_with("Waiting for caches to sync") => with(
            CacheAwaited,
            after("Waiting for caches to sync for ")
                .map(|name| name.trim().into())
                .or_else(|| field("controller"))?,
            "".into(),
        ),
        b'q' => named(QuotaEvaluator, after("quota admission added evaluator for: ")?),
        b'a' if message.starts_with("allocated clusterIPs") => {
            with(ServiceAddress, field("service")?, field("clusterIPs")?)
        }
        b'[' if message.starts_with("[graceful-termination] shutdown event") => named(ShuttingDown, ""),
        _ => return None,
    })
}

/// `rest` follows `Starting `.
fn controller<'a>(rest: &'a str, field: impl Fn(&str) -> Option<Cow<'a, str>>) -> Option<Cow<'a, str>> {
    const LONGEST_NAME: usize = 120;
    let name = rest[..scan::find_either(b'"', b'\n', rest.as_bytes()).unwrap_or(rest.len())].trim();
    if name == "controller" {
        return field("name").or_else(|| field("controller"));
    }
    let is_other_work = ["watch", "reflector", "EventBroadcaster"].iter().any(|work| name.starts_with(work));
    (!is_other_work && name.len() <= LONGEST_NAME)
        .then(|| name.strip_suffix(" controller").unwrap_or(name).into())
}

/// "Waiting for caches to sync", or "Caches are synced".
pub(crate) struct CacheSync<'a> {
    pub(crate) cache: Cow<'a, str>,
    pub(crate) is_synced: bool,
}

impl<'a> CacheSync<'a> {
    pub(crate) fn of(entry: &Entry<'a>) -> Option<Self> {
        let body = entry.body().trim_start_matches('"');
        let (phrase, is_synced) = [("Waiting for caches to sync", false), ("Caches are synced", true)]
            .into_iter()
            .find(|(phrase, _)| scan::starts_with(body.as_bytes(), phrase.as_bytes()))?;
        let (message, fields) = entry.message_and_fields();
        let cache = match fields.into_iter().find(|field| field.key == "controller") {
            Some(field) => field.value,
            None => message.strip_prefix(phrase)?.strip_prefix(" for ")?.to_owned().into(),
        };
        Some(Self { cache, is_synced })
    }
}
