"""The faults of record.py, and the scenarios that put them in order."""

import contextlib
import signal
import subprocess
import time
from collections.abc import Callable, Iterator

from lab.client import Client, Step
from lab.common import AGENTS, ARCHIVE, CLOSED_PORT, HOOK_PORT, HOOKS, now
from lab.control_plane import Lab
from lab.webhooks import Webhook
from lab.workload import add_tenant, configmap, load_configmaps, write_burst

# Faults


def pause(lab: Lab, name: str, seconds: float, kind: str) -> None:
    with lab.window(lab.faults, kind, how="SIGSTOP"):
        lab.procs[name].send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        lab.procs[name].send_signal(signal.SIGCONT)


def etcd_stall(lab: Lab, seconds: float, kind: str = "etcd-stall") -> None:
    pause(lab, "etcd", seconds, kind)


def busy_etcd_stall(lab: Lab) -> None:
    """Has the same burst before it as a freeze, so that the burst gives neither away."""
    with write_burst(lab):
        etcd_stall(lab, lab.rng.uniform(0.7, 0.9))


def apiserver_freeze(lab: Lab) -> None:
    """Stands for CPU starvation or a paused VM; etcd stays healthy."""
    with write_burst(lab):
        pause(lab, "apiserver", lab.rng.uniform(1.5, 3), "apiserver-freeze")


def slow_disk(lab: Lab) -> None:
    """Delays every fdatasync of etcd: those of the write-ahead log and those of the database."""
    delay, calls = round(lab.rng.uniform(1.1, 1.3), 2), lab.work / "fdatasync.txt"
    with lab.window(lab.faults, "slow-disk", how="fdatasync delayed by strace", delay_s=delay) as entry:
        tracer = subprocess.Popen(
            [
                "strace",
                "-f",
                "-qq",
                "-o",
                calls,
                "-p",
                str(lab.procs["etcd"].pid),
                "-e",
                "trace=fdatasync",
                "-e",
                f"inject=fdatasync:delay_enter={round(delay * 1e6)}",
            ]
        )
        try:
            time.sleep(lab.rng.uniform(7.5, 8.5))
        finally:
            tracer.terminate()
            tracer.wait()
        entry["delayed_calls"] = calls.read_text().count("(DELAYED)")
    if not entry["delayed_calls"]:
        raise RuntimeError("strace delayed no fdatasync of etcd")


@contextlib.contextmanager
def webhook_delay(lab: Lab, kind: str) -> Iterator[None]:
    delay = round(lab.rng.uniform(1, 2), 2)
    with lab.window(
        lab.faults, "slow-webhook", type=kind, delay_s=delay, culprit=f"{HOOKS[kind]}.example.com"
    ):
        Webhook.delays[f"/{kind}"] = delay
        yield
        del Webhook.delays[f"/{kind}"]
        time.sleep(delay)  # calls already asleep


def slow_webhook(lab: Lab, kind: str) -> None:
    with webhook_delay(lab, kind):
        time.sleep(5)


def stall_during_slow_webhook(lab: Lab) -> None:
    with webhook_delay(lab, lab.rng.choice(list(HOOKS))):
        time.sleep(lab.rng.uniform(2.5, 3.5))
        etcd_stall(lab, lab.rng.uniform(1.5, 2.5))
        time.sleep(lab.rng.uniform(2.5, 3.5))


def webhook_timeout(lab: Lab, kind: str, name: str, timeout: int) -> None:
    with lab.window(
        lab.faults,
        "webhook-timeout",
        type=kind,
        failurePolicy="Ignore",
        timeout_s=timeout,
        culprit=f"{name}.example.com",
    ):
        Webhook.delays[f"/{name}"] = timeout + 1
        time.sleep(lab.rng.uniform(5.5, 6.5))
        del Webhook.delays[f"/{name}"]
        time.sleep(timeout)  # calls already asleep


def refused_webhook(lab: Lab, policy: str) -> None:
    with lab.window(lab.faults, "refused-webhook", type="validating", failurePolicy=policy):
        path = lab.add_webhook("validating", "gone", CLOSED_PORT, policy)
        time.sleep(3)
        lab.admin.must("DELETE", path)


def slow_list(lab: Lab, count: int = 60, size: int = 400_000) -> None:
    load_configmaps(lab, count, {"blob": "x" * size})
    time.sleep(2)
    with lab.window(lab.faults, "big-list", reader="fast"):
        Client(lab, "backup").must("GET", ARCHIVE)
    for query in ("", "?resourceVersion=0"):
        time.sleep(2)
        with lab.window(lab.faults, "slow-list", reader="slow", url=ARCHIVE + query):
            Client(lab, "backup").must("GET", ARCHIVE + query, read_rate=count * size / lab.rng.uniform(2, 3))


def list_storm(lab: Lab, workers: int = 10) -> None:
    with (
        lab.window(lab.faults, "list-storm", culprit=AGENTS["inventory"], url=ARCHIVE, concurrency=workers),
        lab.swarm("inventory", [lambda c, i: c("GET", ARCHIVE)] * workers, rounds=30),
    ):
        time.sleep(lab.rng.uniform(7, 8))


def apf_queueing(lab: Lab, workers: int = 60) -> None:
    """More writers than the tenant's priority level has seats and queue places."""

    def create(client: Client, i: int) -> None:
        body = {**configmap(i), "metadata": {"generateName": "report-"}}
        if client("POST", "/api/v1/namespaces/reports/configmaps", body)[0] == 429:
            time.sleep(1)

    with (
        lab.window(
            lab.faults,
            "apf-queueing",
            culprit=AGENTS["tenant"],
            user="tenant",
            flow_schema="tenants",
            priority_level="tenant-low",
            concurrency=workers,
        ),
        lab.swarm("tenant", [create] * workers, rounds=10),
    ):
        time.sleep(lab.rng.uniform(4, 5))


# Scenarios


def mixed(lab: Lab) -> None:
    """Four short etcd stalls between webhook and LIST faults, never overlapping."""
    for fault in (
        lambda: etcd_stall(lab, lab.rng.uniform(2, 3)),
        lambda: slow_webhook(lab, "mutating"),
        lambda: etcd_stall(lab, lab.rng.uniform(0.8, 1.2)),
        lambda: slow_webhook(lab, "validating"),
        lambda: refused_webhook(lab, "Ignore"),
        lambda: refused_webhook(lab, "Fail"),
        lambda: etcd_stall(lab, lab.rng.uniform(1.2, 2)),
        lambda: slow_list(lab),
        lambda: etcd_stall(lab, lab.rng.uniform(0.8, 3)),
    ):
        fault()
        time.sleep(lab.rng.uniform(3.5, 4.5))


def hard(lab: Lab) -> None:
    """Faults that look like an etcd stall but are not, and stalls that are easy to miss, shuffled."""
    kind, timeout = lab.rng.choice(list(HOOKS)), lab.rng.choice((2, 3))
    lab.add_webhook(kind, "scanner", HOOK_PORT, "Ignore", route="scanner", timeout=timeout)
    add_tenant(lab)
    load_configmaps(lab, 120, {f"key-{n}": "x" * 20 for n in range(2000)})  # many keys: costly to encode
    faults: list[Callable[[Lab], None]] = [
        apiserver_freeze,
        apiserver_freeze,
        slow_disk,
        apf_queueing,
        list_storm,
        stall_during_slow_webhook,
        busy_etcd_stall,
        lambda lab: webhook_timeout(lab, kind, "scanner", timeout),
    ]
    lab.rng.shuffle(faults)
    time.sleep(7)
    for fault in faults:
        fault(lab)
        time.sleep(lab.rng.uniform(7, 9))
        lab.restart_exited()


def outage(lab: Lab, kill: bool = False) -> None:
    """A stall, etcd frozen long enough to lose leader election, an apiserver restart, a stall."""
    etcd_stall(lab, lab.rng.uniform(1, 3))
    time.sleep(6)
    seconds = lab.rng.uniform(18, 22)
    if kill:
        with lab.window(lab.faults, "etcd-outage", how="SIGKILL, ends when etcd is started again"):
            lab.procs["etcd"].kill()
            lab.procs["etcd"].wait()
            time.sleep(seconds)
            lab.start("etcd")
    else:
        etcd_stall(lab, seconds, "etcd-outage")
    time.sleep(6)
    lab.restart_exited()
    time.sleep(12)
    with lab.window(lab.faults, "apiserver-restart", how="SIGTERM, then SIGKILL after 5 s") as entry:
        entry["exit_status"] = lab.stop("apiserver")
        entry["exited"] = now()
        lab.start_apiserver()
    lab.restart_exited()
    time.sleep(8)
    etcd_stall(lab, lab.rng.uniform(1, 3))
    time.sleep(5)


def crash(lab: Lab) -> None:
    """Like outage, but etcd is killed, so connections are refused rather than left hanging."""
    outage(lab, kill=True)


def ladder(lab: Lab) -> None:
    """One stall at each verbosity from 0 to 4, to see what a version prints at which."""
    for level in range(5):
        with lab.window(lab.phases, "verbosity", level=level):
            lab.admin.must("PUT", "/debug/flags/v", level)
            etcd_stall(lab, 2)
            time.sleep(2)


def reader(path: str) -> Step:
    return lambda c, i: c("GET", path)


def bulk(lab: Lab, target_bytes: int = 21_000_000) -> None:
    """Many cheap reads and a stall every 10 s, until the log is large (use -v 3) or 4 minutes pass."""
    for path in (
        "/api/v1/namespaces/shop/configmaps?labelSelector=round&limit=500&resourceVersion=0",
        "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node-a?resourceVersion=0",
        "/api/v1/namespaces/shop/serviceaccounts/default?resourceVersion=0",
    ):
        lab.loop("dashboard", 0.004, reader(path))
    deadline = time.monotonic() + 240
    while time.monotonic() < deadline and (lab.work / "apiserver.log").stat().st_size < target_bytes:
        etcd_stall(lab, lab.rng.uniform(0.8, 3))
        time.sleep(10)


def quiet(lab: Lab) -> None:
    """No faults."""
    time.sleep(45)


SCENARIOS: dict[str, Callable[[Lab], None]] = {
    f.__name__: f for f in (mixed, hard, outage, crash, ladder, bulk, quiet)
}
