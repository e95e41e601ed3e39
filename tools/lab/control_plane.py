"""One etcd, API server, controller manager and scheduler, run as child processes."""

import argparse
import base64
import contextlib
import json
import os
import random
import secrets
import signal
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from lab.client import Client, Step
from lab.common import (
    ADMISSION,
    AGENTS,
    API_PORT,
    COMPONENT_USERS,
    ETCD_PORT,
    GROUPS,
    HOST,
    PEER_PORT,
    USERS,
    Json,
    now,
)

MAX_ROUNDS = 20000  # one workload loop


class Lab:
    """The control plane's processes and the record of what was done to them."""

    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        self.args, self.work = args, work
        self.minor = int(args.version.split(".")[1])
        self.rng = random.Random(args.seed)
        self.tokens = {who: secrets.token_hex(24) for who in [*AGENTS, *COMPONENT_USERS]}
        self.procs: dict[str, subprocess.Popen[bytes]] = {}
        self.faults: list[Json] = []
        self.phases: list[Json] = []
        self.requests: list[Json] = []
        self.threads: list[threading.Thread] = []
        self.load: list[str] = []
        self.done = threading.Event()
        self.write_config()
        self.tls = ssl.create_default_context(cafile=work / "tls.crt")
        self.flags = self.make_flags()
        self.admin = Client(self, "setup")

    def next_server(self) -> str:
        return HOST

    def write_config(self) -> None:
        for command in (
            (
                "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout tls.key -out tls.crt -subj /CN=lab"
                f" -addext subjectAltName=IP:{HOST},IP:127.0.0.2,IP:127.0.0.3"
            ),
            "genrsa -out sa.key 2048",
        ):
            subprocess.run(["openssl", *command.split()], cwd=self.work, check=True, capture_output=True)
        (self.work / "users.csv").write_text(
            "".join(
                f"{token},{USERS.get(who, who)},{who},{GROUPS.get(who, 'system:masters')}\n"
                for who, token in self.tokens.items()
            )
        )
        (self.work / "audit-policy.json").write_text(
            json.dumps(
                {
                    "apiVersion": "audit.k8s.io/v1",
                    "kind": "Policy",
                    "omitStages": ["RequestReceived"],
                    "rules": [{"level": "Metadata"}],
                }
            )
        )
        for who in COMPONENT_USERS:
            (self.work / f"{who}.conf").write_text(
                json.dumps(
                    {
                        "apiVersion": "v1",
                        "kind": "Config",
                        "current-context": "lab",
                        "clusters": [
                            {
                                "name": "lab",
                                "cluster": {
                                    "server": f"https://{HOST}:{API_PORT}",
                                    "certificate-authority": "tls.crt",
                                },
                            }
                        ],
                        "users": [{"name": who, "user": {"token": self.tokens[who]}}],
                        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": who}}],
                    }
                )
            )

    def make_flags(self) -> dict[str, list[str]]:
        etcd, peer = f"http://{HOST}:{ETCD_PORT}", f"http://{HOST}:{PEER_PORT}"
        log_format = ["--logging-format=json"] if self.args.json else []
        apiserver = [
            f"--etcd-servers={etcd}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--secure-port={API_PORT}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=192.0.2.0/24",  # only allocated from, never dialled
            "--tls-cert-file=tls.crt",
            "--tls-private-key-file=tls.key",
            "--token-auth-file=users.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=sa.key",
            "--audit-policy-file=audit-policy.json",
            "--audit-log-path=audit.jsonl",
            *log_format,
        ]
        if self.minor >= 20:
            apiserver += [
                "--service-account-signing-key-file=sa.key",
                f"--service-account-issuer=https://{HOST}:{API_PORT}",
            ]
        else:
            apiserver += ["--insecure-port=0"]
        if self.args.verbosity:
            apiserver += [f"-v={self.args.verbosity}"]
        shared = ["--leader-elect=true", f"--bind-address={HOST}", "--secure-port=0", *log_format]
        if self.minor < 23:
            shared += ["--port=0"]
        return {
            "etcd": [
                "--name=lab",
                "--data-dir=etcd-data",
                "--logger=zap",
                "--log-outputs=stderr",
                f"--listen-client-urls={etcd}",
                f"--advertise-client-urls={etcd}",
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster=lab={peer}",
            ],
            "apiserver": apiserver,
            "controller-manager": [
                "--kubeconfig=controller-manager.conf",
                "--controllers=deployment,replicaset,serviceaccount",
                *shared,
            ],
            "scheduler": ["--kubeconfig=scheduler.conf", *shared],
        }

    def program(self, name: str) -> str:
        """The program that the process of this name runs."""
        return name

    def start(self, name: str) -> None:
        program = self.program(name)
        binary = (
            self.args.tools / f"etcd-{self.args.etcd_version}/bin/etcd"
            if program == "etcd"
            else self.args.tools / f"k8s-{self.args.version}/bin/kube-{program}"
        )
        with open(self.work / f"{name}.log", "ab") as log:
            self.procs[name] = subprocess.Popen(
                [binary, *self.flags[name]],
                cwd=self.work,
                env={"TZ": self.args.tz},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def stop(self, name: str, grace: float = 5) -> int:
        """Returns the exit status: -9 if it outlived its grace period."""
        proc = self.procs[name]
        proc.send_signal(signal.SIGCONT)
        proc.terminate()
        try:
            return proc.wait(grace)
        except subprocess.TimeoutExpired:
            proc.kill()
            return proc.wait()

    def start_apiserver(self) -> None:
        self.start_until_ready("apiserver", None, interval=1)

    def start_until_ready(self, name: str, host: str | None, interval: float) -> None:
        self.start(name)
        probe = Client(self, "probe", record=False, host=host)
        for _ in range(120):
            time.sleep(interval)
            if self.procs[name].poll() is not None:
                break
            if probe("GET", "/readyz")[0] == 200:
                return
        raise RuntimeError(
            "kube-apiserver did not start:\n" + (self.work / f"{name}.log").read_text()[-2000:]
        )

    def secret_pattern(self) -> str:
        """Matches what no saved file may hold: this run's tokens, and any key or bearer token."""
        return "|".join([*self.tokens.values(), "PRIVATE KEY", "Bearer [\\w.-]{16}", "eyJhbGci"])

    def restart_exited(self) -> None:
        """Does what a kubelet would for components that lost their lease."""
        for name in COMPONENT_USERS:
            if (status := self.procs[name].poll()) is not None:
                with self.window(
                    self.phases, "component-restart", component=name, previous_exit_status=status
                ):
                    self.start(name)

    @contextlib.contextmanager
    def window(self, into: list[Json], kind: str, **details: object) -> Iterator[Json]:
        entry = {"kind": kind, "start": now(), "end": None, **details}
        yield entry
        entry["end"] = now()
        into.append(entry)

    def loop(self, who: str, pause: float, step: Step) -> None:
        """Calls step(client, round) about every `pause` seconds until the run ends."""
        rng, client = random.Random(self.rng.random()), Client(self, who)

        def run() -> None:
            for i in range(MAX_ROUNDS):
                if self.done.wait(pause * rng.uniform(0.7, 1.3) / self.args.rate):
                    return
                step(client, i)

        self.threads.append(threading.Thread(target=run, daemon=True))
        self.threads[-1].start()

    @contextlib.contextmanager
    def swarm(self, who: str, steps: Sequence[Step], rounds: int) -> Iterator[None]:
        """Runs each step(client, round) back to back on a connection of its own, until the block ends."""
        over = threading.Event()

        def run(step: Step) -> None:
            client = Client(self, who)
            for i in range(rounds):
                if over.is_set():
                    return
                step(client, i)

        threads = [threading.Thread(target=run, args=[step], daemon=True) for step in steps]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            over.set()
        for thread in threads:
            thread.join()

    def sample_load(self) -> None:
        """Notes how busy the machine is, since that slows requests outside any fault window."""
        while not self.done.wait(10):
            self.load.append(f"{now()} {os.getloadavg()[0]:.1f}")

    def add_namespace(self, name: str) -> None:
        self.admin.must("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": {"name": name}}})

    def add_webhook(
        self,
        kind: str,
        name: str,
        port: int,
        policy: str,
        route: str | None = None,
        timeout: int = 10,
        namespace: str = "guarded",
    ) -> str:
        """Registers a webhook for the ConfigMaps of one namespace; returns its API path."""
        collection = f"{ADMISSION}/{kind}webhookconfigurations"
        self.admin.must(
            "POST",
            collection,
            {
                "metadata": {"name": name},
                "webhooks": [
                    {
                        "name": f"{name}.example.com",
                        "failurePolicy": policy,
                        "sideEffects": "None",
                        "timeoutSeconds": timeout,
                        "admissionReviewVersions": ["v1"],
                        "namespaceSelector": {"matchLabels": {"name": namespace}},
                        "clientConfig": {
                            "url": f"https://{HOST}:{port}/{route or kind}",
                            "caBundle": base64.b64encode((self.work / "tls.crt").read_bytes()).decode(),
                        },
                        "rules": [
                            {
                                "apiGroups": [""],
                                "apiVersions": ["v1"],
                                "resources": ["configmaps"],
                                "operations": ["CREATE", "UPDATE", "DELETE"],
                            }
                        ],
                    }
                ],
            },
        )
        return f"{collection}/{name}"
