#!/usr/bin/env python3
"""Score `klogscope findings --json` against the faults injected into recorded runs.

usage: score.py KLOGSCOPE RUN_DIR... [--input apiserver.log[,audit.jsonl,...]] [-v]

Recall: a fault counts as found when a finding of the right kind overlaps it, is not
much wider, and names its culprit if it has one. Only faults that left evidence in
the chosen input are counted.
Precision: a finding is false when no fault of its kind was going on. Findings that
end inside start-up, shutdown or bulk loading are not judged: real slowness occurs there.
Where only slow requests are logged, a storage stall and a pause of the server can look
the same, so either name is accepted if its confidence is "low".
Exits 0 when recall and precision reach 97% and at most a fifth of the findings are "low".
"""

import argparse
import json
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

STORAGE = {"storage_stall", "storage_outage"}
# fault kind -> (finding kinds that name it, seconds for which its effects may linger)
FAULTS = {
    "etcd-stall": (STORAGE, 2),
    "etcd-outage": (STORAGE, 12),
    "slow-disk": (STORAGE, 5),
    "apiserver-freeze": ({"server_pause"}, 2),
    "apf-queueing": ({"queueing"}, 3),
    "slow-webhook": ({"slow_webhook"}, 3),
    "webhook-timeout": ({"slow_webhook", "webhook_failure"}, 4),
    "refused-webhook": ({"webhook_failure"}, 3),
    "slow-list": ({"slow_list"}, 2),
    "big-list": ({"slow_list"}, 2),
    "list-storm": ({"slow_list"}, 3),
    "apiserver-restart": ({"restart"}, 5),
}
JUDGED = set().union(*(kinds for kinds, _ in FAULTS.values()))
UNJUDGED_PHASES = {"startup", "shutdown", "load-configmaps"}
# Seconds by which a finding may be wider than its fault, so that one wide finding cannot find
# everything. Neighbouring faults of one webhook or one client may fairly be reported as one.
MAX_EXCESS_S = {"etcd-stall": 1, "apiserver-freeze": 1}
OTHER_EXCESS_S = 20
TARGET, MAX_HEDGED = 0.97, 0.2
LOOK_ALIKES = {"etcd-stall": "server_pause", "apiserver-freeze": "storage_stall"}


def seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def window(item: dict, linger: float = 0) -> tuple[float, float]:
    return seconds(item["start"]), seconds(item["end"]) + linger


def overlap(a: tuple[float, float], b: tuple[float, float]) -> bool:
    return a[0] <= b[1] and b[0] <= a[1]


def slow_request_ends(run: Path, inputs: list[str], tz: str, year: int) -> list[float]:
    """When requests of 500 ms or more ended, as far as the inputs tell."""
    ends = []
    if "audit.jsonl" in inputs:
        for line in (run / "audit.jsonl").read_text().splitlines():
            event = json.loads(line)
            end = seconds(event["stageTimestamp"])
            if event["verb"] != "watch" and end - seconds(event["requestReceivedTimestamp"]) >= 0.5:
                ends.append(end)
    if "apiserver.log" in inputs:
        for line in (run / "apiserver.log").read_text(errors="replace").splitlines():
            if "(total time:" not in line:
                continue
            if stamp := re.search(r'"ts":([\d.]+)', line):
                ends.append(float(stamp[1]) / 1000)
            else:
                local = datetime.strptime(f"{year}{line[1:21]}", "%Y%m%d %H:%M:%S.%f")
                ends.append(local.replace(tzinfo=ZoneInfo(tz)).timestamp())
    return ends


def left_evidence(fault: dict, inputs: list[str], ends: list[float], text: str) -> bool:
    kind = fault["kind"]
    if kind == "slow-webhook" and not re.search(r"Call \w+ webhook|latency.k8s.io/\w+-webhook", text):
        return False
    if kind == "apf-queueing":
        return "audit.jsonl" in inputs or "apf_pl" in text
    if kind in ("refused-webhook", "apiserver-restart"):
        return "apiserver.log" in inputs
    if kind == "big-list":  # often fast enough to leave nothing
        return False
    start, end = window(fault, 0.5)
    return sum(start <= t <= end for t in ends) >= (1 if kind == "slow-list" else 2)


def score(tool: str, run: Path, inputs: list[str]) -> tuple[int, list[str], int, list[str], int]:
    """Returns faults counted, those missed, findings judged, those false, those of low confidence."""
    truth = json.loads((run / "faults.json").read_text())
    year = int(truth["phases"][0]["start"][:4])
    command = [tool, "findings", "--json", "--tz", truth["tz"], "--year", str(year)]
    out = subprocess.run(command + [str(run / name) for name in inputs], capture_output=True, check=True)
    findings = [f for f in json.loads(out.stdout)["findings"] if f["kind"] in JUDGED]
    ends = slow_request_ends(run, inputs, truth["tz"], year)
    text = "".join((run / name).read_text(errors="replace") for name in inputs)
    slow_only = "audit.jsonl" not in inputs and truth["verbosity"] < 3

    def names(finding: dict, fault: dict) -> bool:
        kinds, linger = FAULTS[fault["kind"]]
        found, real = window(finding), window(fault, linger)
        tight = found[1] - found[0] <= real[1] - real[0] + MAX_EXCESS_S.get(fault["kind"], OTHER_EXCESS_S)
        hedged = (
            slow_only and finding["confidence"] == "low" and finding["kind"] == LOOK_ALIKES.get(fault["kind"])
        )
        blamed = fault.get("culprit", "").split("/")[0] in (finding["culprit"] or "")
        return (finding["kind"] in kinds or hedged) and overlap(found, real) and tight and blamed

    def excused(finding: dict) -> bool:
        end = seconds(finding["end"])
        frozen = [window(f, 2) for f in truth["faults"] if f["kind"] == "apiserver-freeze"]
        # A frozen server really does fail its webhook calls.
        windows = noisy + (frozen if finding["kind"] == "webhook_failure" else [])
        return any(start <= end <= stop for start, stop in windows)

    counted = [f for f in truth["faults"] if left_evidence(f, inputs, ends, text)]
    missed = [f for f in counted if not any(names(x, f) for x in findings)]
    noisy = [window(p, 1) for p in truth["phases"] if p["kind"] in UNJUDGED_PHASES]
    noisy += [window(f, 1) for f in truth["faults"] if f["kind"] == "apiserver-restart"]
    right = [x for x in findings if any(names(x, f) for f in truth["faults"])]
    false = [x for x in findings if x not in right and not excused(x)]

    def show(items: list[dict]) -> list[str]:
        return [f"{run.name} {i['kind']} {i['start']} to {i['end']}" for i in items]

    # A fault earns credit once, however many findings name it.
    credited = [naming for f in truth["faults"] if (naming := [x for x in right if names(x, f)])]
    hedged = sum(all(x["confidence"] == "low" for x in naming) for naming in credited)
    return len(counted), show(missed), len(credited) + len(false), show(false), hedged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tool")
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--input", default="apiserver.log")
    parser.add_argument("-v", action="store_true", help="list missed faults and false findings")
    args = parser.parse_args()
    rows = [score(args.tool, run, args.input.split(",")) for run in args.runs]
    faults, judged = sum(r[0] for r in rows), sum(r[2] for r in rows)
    missed, false = [m for r in rows for m in r[1]], [f for r in rows for f in r[3]]
    if args.v:
        print("\n".join([f"missed {m}" for m in missed] + [f"false  {f}" for f in false]))
    found, right = faults - len(missed), judged - len(false)
    hedged = sum(r[4] for r in rows)
    print(f"{args.input}: recall {found}/{faults}, precision {right}/{judged}, low {hedged}")
    return (
        0 if min(found - TARGET * faults, right - TARGET * judged, MAX_HEDGED * judged - hedged) >= 0 else 1
    )


if __name__ == "__main__":
    sys.exit(main())
