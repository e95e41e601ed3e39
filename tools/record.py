#!/usr/bin/env python3
"""Record the logs of a real Kubernetes control plane under known faults.

Runs etcd, kube-apiserver, kube-controller-manager and kube-scheduler on
127.0.0.1 in a fresh network namespace, drives a small workload, injects the
faults of one scenario, and writes to OUT/<version>-<scenario>-<options>/:

  apiserver.log, controller-manager.log, scheduler.log, etcd.log   stderr, unedited
  audit.jsonl    audit log at Metadata level (RequestReceived omitted)
  client.jsonl   every workload request as its client saw it
  faults.json    fault windows and lifecycle phases (UTC), TZ and flags

Needs Linux, root (for unshare), ip, openssl, and the binaries from conda-forge.
They are installed under --tools with micromamba if they are not there yet.
The scenario `hard` also needs strace and Kubernetes 1.20 or later.

  record.py --version 1.34.3 --scenario mixed -v 2 --tools tools --out out

The seed fixes the faults' lengths and order and the workload's pacing; the logs
still differ from run to run. Keys and tokens are made per run and thrown away.
"""

import argparse
import http.server
import json
import os
import re
import shutil
import signal
import ssl
import threading
import time
from pathlib import Path

from lab.arguments import recorder_parser
from lab.common import COMPONENT_USERS, HOOK_PORT, HOST
from lab.control_plane import Lab
from lab.isolation import isolate, scratch
from lab.scenarios import SCENARIOS
from lab.webhooks import Webhook
from lab.workload import start_workload

MAX_SECONDS = 420  # a whole run


def record(args: argparse.Namespace, work: Path) -> None:
    lab = Lab(args, work)
    hook = http.server.ThreadingHTTPServer((HOST, HOOK_PORT), Webhook)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(work / "tls.crt", work / "tls.key")
    hook.socket = context.wrap_socket(hook.socket, server_side=True)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    threading.Thread(target=lab.sample_load, daemon=True).start()
    try:
        with lab.window(lab.phases, "startup"):
            lab.start("etcd")
            time.sleep(1)
            lab.start_apiserver()
            for name in COMPONENT_USERS:
                lab.start(name)
            start_workload(lab)
            time.sleep(4)
        time.sleep(3)
        SCENARIOS[args.scenario](lab)
    finally:
        signal.alarm(0)
        with lab.window(lab.phases, "shutdown"):
            lab.done.set()
            for thread in lab.threads:
                thread.join(1)
            for name in reversed(list(lab.procs)):
                lab.stop(name)

    (work / "client.jsonl").write_text(
        "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in lab.requests)
    )
    (work / "faults.json").write_text(
        json.dumps(
            {
                "version": args.version,
                "etcd_version": args.etcd_version,
                "scenario": args.scenario,
                "seed": args.seed,
                "rate": args.rate,
                "tz": args.tz,
                "verbosity": args.verbosity,
                "format": "json" if args.json else "text",
                "faults": lab.faults,
                "phases": lab.phases,
                "flags": lab.flags,
                "cpus": os.cpu_count(),
                "load_average": lab.load,
            },
            indent=1,
        )
        + "\n"
    )
    files = [f"{name}.log" for name in lab.procs] + ["audit.jsonl", "client.jsonl", "faults.json"]
    secret = re.compile(lab.secret_pattern())
    for name in files:
        if secret.search((work / name).read_text(errors="replace")):
            raise RuntimeError(f"{name} holds a token or key; nothing was saved")
    parts = [args.version, args.scenario, f"v{args.verbosity}"]
    parts += ["json"] * args.json + [args.tz.split("/")[-1].lower()] * (args.tz != "UTC")
    out = args.out / "-".join(parts)
    out.mkdir(parents=True, exist_ok=True)
    for name in files:
        shutil.copyfile(work / name, out / name)
    print(out)


def main() -> None:
    parser = recorder_parser(__doc__)
    parser.add_argument("--scenario", choices=SCENARIOS, default="mixed")
    parser.add_argument("--json", action="store_true", help="--logging-format=json (1.19 and later)")
    parser.add_argument("--tz", default="UTC")
    parser.add_argument(
        "--rate", type=float, default=1, help="workload speed; 1 is about 6 requests a second"
    )
    args = parser.parse_args()
    isolate(args, MAX_SECONDS)
    with scratch() as work:
        record(args, work)


if __name__ == "__main__":
    main()
