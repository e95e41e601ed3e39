"""The control plane of record_incidents.py, whose nodes and clients are named by the seed."""

import argparse
import contextlib
import itertools
import json
import random
import subprocess
from pathlib import Path

from lab.client import Client
from lab.common import (
    AGENTS,
    COMPONENT_USERS,
    ETCD_PORT,
    GROUPS,
    HOOK_PORT,
    HOST,
    PEER_PORT,
    PROXY_PORT,
    RBAC,
    USERS,
    Json,
)
from lab.control_plane import Lab
from lab.services import DelayLine
from lab.webhooks import QuietServer

NODE_NAMES = ["alder", "birch", "cedar", "hazel", "larch", "maple", "rowan", "spruce"]
TEAMS = ["billing", "catalog", "edge", "fleet", "ledger", "metering", "search", "vault"]
KINDS = ["Gadget", "Sprocket", "Lantern", "Harbor", "Ticket"]
GENERIC_AGENT = "Go-http-client/2.0"


def add_clients() -> None:
    """Must run before Lab makes its tokens. Not done on import, so that record.py never gets these users."""
    AGENTS.update(
        looper=GENERIC_AGENT,
        lister=GENERIC_AGENT,
        bystander=GENERIC_AGENT,
        partner="partner-portal/4.0",
        sso="kubectl/v1.30.1 (darwin/arm64) kubernetes/0a1b2c3",
        keeper="secret-keeper/1.2",
        converter="fleet-manager/0.6.0",
        stale="legacy-agent/0.1",
    )
    GROUPS.update(looper="apps", lister="apps", bystander="apps", partner="partners")


class Cluster(Lab):
    """One or three nodes, at 127.0.0.1 and up. New connections go to the servers in turn."""

    # Set only in the `dependencies` scenario.
    converter: QuietServer
    line: DelayLine
    kms: object  # held because a gRPC server stops when it is garbage collected

    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        add_clients()
        rng = random.Random(args.seed)
        count = 3 if args.scenario == "replicas" else 1
        self.nodes = {name: f"127.0.0.{n + 1}" for n, name in enumerate(rng.sample(NODE_NAMES, count))}
        self.node, self.kind, self.turns = next(iter(self.nodes)), rng.choice(KINDS), itertools.count()
        for who, team in zip(("looper", "lister", "bystander"), rng.sample(TEAMS, 3)):
            USERS[who] = f"system:serviceaccount:{team}:{team}-controller"
        super().__init__(args, work)
        self.admin = Client(self, "setup", host=HOST)

    def next_server(self) -> str:
        return list(self.nodes.values())[next(self.turns) % len(self.nodes)]

    def webhook_config(self, route: str) -> str:
        (self.work / f"{route}.conf").write_text(
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "Config",
                    "current-context": "lab",
                    "users": [{"name": "lab", "user": {}}],
                    "clusters": [
                        {
                            "name": "lab",
                            "cluster": {
                                "server": f"https://{HOST}:{HOOK_PORT}/{route}",
                                "certificate-authority": "tls.crt",
                            },
                        }
                    ],
                    "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
                }
            )
        )
        return f"{route}.conf"

    def extra_flags(self) -> list[str]:
        if self.args.scenario != "dependencies":
            return []
        (self.work / "encryption.json").write_text(
            json.dumps(
                {
                    "apiVersion": "apiserver.config.k8s.io/v1",
                    "kind": "EncryptionConfiguration",
                    "resources": [
                        {
                            "resources": ["secrets"],
                            "providers": [
                                {
                                    "kms": {
                                        "name": "lab-kms",
                                        "endpoint": f"unix://{self.work}/kms.sock",
                                        "timeout": "5s",
                                    }
                                },
                                {"identity": {}},
                            ],
                        }
                    ],
                }
            )
        )
        return [
            "--authorization-mode=RBAC,Webhook",
            f"--authorization-webhook-config-file={self.webhook_config('authz')}",
            "--authorization-webhook-cache-authorized-ttl=0s",
            "--client-ca-file=tls.crt",
            f"--authentication-token-webhook-config-file={self.webhook_config('authn')}",
            "--encryption-provider-config=encryption.json",
            *["--feature-gates=KMSv1=true"] * (self.minor >= 29),
        ]

    def make_flags(self) -> dict[str, list[str]]:
        single, has_dependencies = super().make_flags(), self.args.scenario == "dependencies"
        flags, extra = {}, self.extra_flags()
        members = ",".join(f"{name}=http://{address}:{PEER_PORT}" for name, address in self.nodes.items())
        for name, address in self.nodes.items():
            etcd, peer = f"http://{address}:{ETCD_PORT}", f"http://{address}:{PEER_PORT}"
            flags[f"etcd-{name}"] = [
                f"--name={name}",
                f"--data-dir=data-{name}",
                "--logger=zap",
                "--log-outputs=stderr",
                f"--listen-client-urls={etcd}",
                f"--advertise-client-urls={etcd}",
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster={members}",
                *["--quota-backend-bytes=16000000"] * has_dependencies,
            ]
            own = [
                f"--etcd-servers={f'http://{HOST}:{PROXY_PORT}' if has_dependencies else etcd}",
                f"--bind-address={address}",
                f"--audit-log-path=audit-{name}.jsonl",
                *extra,
            ]
            replaced = {flag.split("=")[0] for flag in own}
            flags[f"apiserver-{name}"] = [
                f for f in single["apiserver"] if f.split("=")[0] not in replaced
            ] + own
        return {**flags, **{name: single[name] for name in COMPONENT_USERS}}

    def program(self, name: str) -> str:
        return name if name in COMPONENT_USERS else name.split("-")[0]

    def start_server(self, node: str) -> None:
        self.start_until_ready(f"apiserver-{node}", self.nodes[node], interval=0.5)

    def etcdctl(self, node: str, *words: str) -> str:
        binary = self.args.tools / f"etcd-{self.args.etcd_version}/bin/etcdctl"
        return subprocess.run(
            [binary, f"--endpoints=http://{self.nodes[node]}:{ETCD_PORT}", "--command-timeout=20s", *words],
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def status(self, node: str) -> Json:
        return json.loads(self.etcdctl(node, "endpoint", "status", "-w", "json"))[0]["Status"]

    def member(self, leading: bool) -> str:
        states = {node: self.status(node) for node in self.nodes}
        return self.rng.choice(
            [n for n, s in states.items() if (s["leader"] == s["header"]["member_id"]) == leading]
        )

    def fault(
        self, cause: str, culprit: str | None = None, **details: object
    ) -> contextlib.AbstractContextManager[Json]:
        return self.window(self.faults, cause, cause=cause, culprit=culprit, **details)

    def allow_apps(self) -> None:
        self.admin.must(
            "POST",
            f"/apis/{RBAC}/v1/clusterrolebindings",
            {
                "metadata": {"name": "apps"},
                "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"},
                "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": "apps"}],
            },
        )
