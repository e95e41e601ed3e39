//! Lines that divide one text into the logs of several processes.

const LONGEST_HEADING: usize = 1024;

/// `Some` if `line` divides sections. The inner value is the next section's name, if the name changes.
pub(super) fn boundary(line: &[u8]) -> Option<Option<String>> {
    if !matches!(line.first()?, b'=' | b'`' | b'-' | b'*') || line.len() > LONGEST_HEADING {
        return None;
    }
    // Older minikubes put a star before each heading, and one alone above it.
    let line = str::from_utf8(line).ok()?.trim_end();
    let line = line.strip_prefix("* ").unwrap_or(line);
    let between = |start, end| line.strip_prefix(start)?.strip_suffix(end);
    // `minikube logs`, and `tail` over several files.
    if let Some(name) = between("==> ", " <==") {
        return Some(Some(name.to_owned()));
    }
    // `kubectl cluster-info dump`
    if let Some(names) = between("==== START logs for container ", " ====") {
        let (container, pod) = names.split_once(" of pod ")?;
        let pod = pod.rsplit('/').next()?;
        return Some(Some(if pod.starts_with(container) {
            pod.to_owned()
        } else {
            format!("{pod}/{container}")
        }));
    }
    if between("==== END logs for ", " ====").is_some() {
        return Some(Some(String::new()));
    }
    let is_fence = line
        .strip_prefix("```")
        .is_some_and(|language| language.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let is_from_journalctl = between("-- ", " --").is_some_and(|text| {
        ["Logs begin", "Journal begins", "Boot ", "Reboot"].iter().any(|start| text.starts_with(start))
    });
    (is_fence || is_from_journalctl || line == "*").then_some(None)
}
