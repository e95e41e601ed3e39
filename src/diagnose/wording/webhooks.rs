//! Sentences about admission webhooks.

use super::phrases::how_often;
use super::{Wording, Writer};
use crate::base::wording::duration;
use crate::diagnose::facts::WebhookFailure;
use crate::extract::{Mode, Reason};

impl Writer<'_> {
    pub(super) fn slow_webhook(&self, calls: usize, slowest: i64, may_be_pause: bool) -> Wording {
        let (webhook, slowest) = (self.finding.culprit(self.store), duration(slowest));
        let subject = webhook.map_or("Admission webhooks".to_owned(), |name| format!("Webhook {name}"));
        let took = match calls {
            _ if may_be_pause => format!("{slowest}, or the server itself stood still"),
            1 => slowest,
            _ => format!("up to {slowest} a call for {}", self.length()),
        };
        Wording::new(
            format!("{subject} took {took}, holding up {}", self.whom()),
            match webhook {
                _ if may_be_pause => {
                    "The server logged nothing meanwhile, and a pause lands on whatever step is running. The webhook's own log, an audit log or httplog at -v=3 would tell them apart."
                }
                Some(_) => {
                    "Each request's trace times the call. An update runs its webhooks inside its storage trace, which therefore looks as slow; etcd is not at fault."
                }
                None => {
                    "The audit log times all of a request's webhooks together. A trace, printed at -v=2 from Kubernetes 1.31, would name the slow one."
                }
            },
            "Compare apiserver_admission_webhook_admission_duration_seconds by name, then that webhook's CPU, its own log and the network path to it.",
        )
    }

    pub(super) fn webhook_failure(&self, facts: &WebhookFailure) -> Wording {
        let WebhookFailure { mode, failures, within, ref reasons, last_reason: last } = *facts;
        let victims = match (self.victims.len(), failures) {
            (0, 1) => "the request".to_owned(),
            (0, _) => "those requests".to_owned(),
            _ => self.whom(),
        };
        let outcome = match mode {
            Mode::Closed => format!("closed, so the server rejected {victims}"),
            Mode::Open => format!("open, so {victims} went through without it"),
        };
        let why = Vec::from_iter(reasons.iter().filter_map(|&reason| wording(reason))).join(", then ");
        let why = if why.is_empty() { why } else { format!(" ({why})") };
        let name = self.finding.culprit(self.store).unwrap_or_default();
        Wording::new(
            format!(
                "Webhook {name} failed {}{why}; it fails {outcome}",
                how_often(failures as usize, within)
            ),
            match last {
                Reason::NoService | Reason::NoEndpoints | Reason::Refused => {
                    "Nothing was there to answer. That is usual for a short while when a webhook is registered before its pods are ready, or while they restart."
                }
                Reason::Timeout => "Each of these calls held its request for the webhook's whole timeout.",
                Reason::Tls => "The server and the webhook could not agree on its certificate.",
                _ => "The server's own log gives the error of each call.",
            },
            match last {
                Reason::Timeout => {
                    "See in the webhook's own log whether the calls reached it: if not, check the network path from the control plane; if so, its load."
                }
                Reason::Tls => {
                    "Compare the caBundle in its webhook configuration with the certificate that it serves, and check that certificate's names and dates."
                }
                _ => {
                    "Find its service with kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations -o yaml, and see whether that has ready endpoints."
                }
            },
        )
    }
}

fn wording(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::NoService => "its service was missing",
        Reason::NoEndpoints => "its service had no endpoints",
        Reason::Refused => "connection refused",
        Reason::Timeout => "timeout",
        Reason::Tls => "TLS error",
        Reason::Cancelled | Reason::Other | Reason::Unstated => return None,
    })
}
