"""The objects and the ordinary requests that a fault then disturbs."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator

from lab.client import Client, Step
from lab.common import AGENTS, ARCHIVE, HOOK_PORT, HOOKS, MERGE, RBAC, Json, now
from lab.control_plane import Lab
from lab.webhooks import Webhook


def configmap(i: int) -> Json:
    return {"data": {"round": str(i)}}


def object_cycle(collection: str, prefix: str, make: Callable[[int], Json]) -> Step:
    """Creates, gets, updates, patches and deletes an object, one request per round."""
    state: dict[str, Json] = {}

    def step(client: Client, i: int) -> None:
        name = f"{prefix}-{i // 5}"
        path = f"{collection}/{name}"
        if i % 5 == 0:
            client("POST", collection, {**make(i), "metadata": {"name": name}})
        elif i % 5 == 1:
            status, data = client("GET", path)
            state["metadata"] = json.loads(data)["metadata"] if status == 200 else {"name": name}
        elif i % 5 == 2:
            client("PUT", path, {**make(i), "metadata": state["metadata"]})
        elif i % 5 == 3:
            client("PATCH", path, {"metadata": {"labels": {"round": str(i)}}}, MERGE)
        else:
            client("DELETE", path)

    return step


def lease_renewal(node: str) -> Step:
    collection = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
    state: dict[str, Json] = {}

    def step(client: Client, i: int) -> None:
        spec = {"holderIdentity": node, "leaseDurationSeconds": 40, "renewTime": now()}
        if "lease" in state:
            status, data = client(
                "PUT", f"{collection}/{node}?timeout=10s", {**state.pop("lease"), "spec": spec}
            )
        else:
            status, data = client("GET", f"{collection}/{node}?timeout=10s")
            if status == 404:
                status, data = client("POST", collection, {"metadata": {"name": node}, "spec": spec})
        if status in (200, 201):
            state["lease"] = json.loads(data)

    return step


def start_workload(lab: Lab) -> None:
    for namespace in ("shop", "guarded", "archive"):
        lab.add_namespace(namespace)
    for kind, name in HOOKS.items():
        lab.add_webhook(kind, name, HOOK_PORT, "Fail")
    lab.admin.must(
        "POST",
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        {
            "metadata": {"name": "widgets.example.com"},
            "spec": {
                "group": "example.com",
                "scope": "Namespaced",
                "names": {"plural": "widgets", "kind": "Widget"},
                "versions": [
                    {
                        "name": "v1",
                        "served": True,
                        "storage": True,
                        "schema": {
                            "openAPIV3Schema": {
                                "type": "object",
                                "x-kubernetes-preserve-unknown-fields": True,
                            }
                        },
                    }
                ],
            },
        },
    )
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    for node in ("node-a", "node-b"):  # API objects only: no kubelet runs and no image is pulled
        lab.admin.must(
            "POST",
            "/api/v1/nodes",
            {"metadata": {"name": node}, "status": {"capacity": room, "allocatable": room}},
        )
        lab.loop("node", 2, lease_renewal(node))
    deployments = "/apis/apps/v1/namespaces/shop/deployments"
    lab.admin.must(
        "POST",
        deployments,
        {
            "metadata": {"name": "web"},
            "spec": {
                "replicas": 1,
                "selector": {"matchLabels": {"app": "web"}},
                "template": {
                    "metadata": {"labels": {"app": "web"}},
                    "spec": {
                        "automountServiceAccountToken": False,
                        "terminationGracePeriodSeconds": 0,
                        "tolerations": [{"operator": "Exists"}],
                        "containers": [{"name": "web", "image": "web:1"}],
                    },
                },
            },
        },
    )

    def widget(i: int) -> Json:
        return {"apiVersion": "example.com/v1", "kind": "Widget", "spec": {"size": i}}

    reads = [
        "/api/v1/namespaces/shop/pods?limit=500",
        "/api/v1/nodes",
        f"{deployments}/web",
        "/api/v1/namespaces/shop/configmaps?resourceVersion=0",
        "/api/v1/pods?labelSelector=app+in+(web,db)",
    ]
    lab.loop("deploy", 0.8, object_cycle("/api/v1/namespaces/shop/configmaps", "release", configmap))
    lab.loop(
        "deploy", 15, lambda c, i: c("PATCH", f"{deployments}/web", {"spec": {"replicas": 2 - i % 2}}, MERGE)
    )
    lab.loop("sync", 1.2, object_cycle("/api/v1/namespaces/guarded/configmaps", "team-a", configmap))
    lab.loop("sync", 1.5, object_cycle("/api/v1/namespaces/guarded/configmaps", "team-b", configmap))
    lab.loop("operator", 1.2, object_cycle("/apis/example.com/v1/namespaces/shop/widgets", "widget", widget))
    lab.loop("operator", 2, lambda c, i: c("GET", "/api/v1/namespaces/shop/pods?watch=true&timeoutSeconds=8"))
    lab.loop("dashboard", 1, lambda c, i: c("GET", reads[i % len(reads)]))
    lab.loop("probe", 4, lambda c, i: c("GET", "/readyz"))


def load_configmaps(lab: Lab, count: int, data: dict[str, str]) -> None:
    with lab.window(lab.phases, "load-configmaps", count=count, bytes_each=sum(map(len, data.values()))):
        for i in range(count):
            lab.admin.must("POST", ARCHIVE, {"metadata": {"name": f"blob-{i}"}, "data": data})


def add_tenant(lab: Lab, service_seconds: float = 0.1) -> None:
    """Gives the user `tenant` a namespace and a priority level of about 3 seats and 50 queue places.

    A webhook makes each of its writes hold a seat for `service_seconds`, so that
    the queue fills without using up the CPU that other clients need.
    """
    lab.add_namespace("reports")
    lab.add_webhook("validating", "quota", HOOK_PORT, "Fail", route="quota", namespace="reports")
    Webhook.delays["/quota"] = service_seconds
    lab.admin.must(
        "POST",
        f"/apis/{RBAC}/v1/namespaces/reports/roles",
        {
            "metadata": {"name": "writer"},
            "rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create"]}],
        },
    )
    lab.admin.must(
        "POST",
        f"/apis/{RBAC}/v1/namespaces/reports/rolebindings",
        {
            "metadata": {"name": "writer"},
            "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "writer"},
            "subjects": [{"apiGroup": RBAC, "kind": "User", "name": "tenant"}],
        },
    )
    version = next(
        v for since, v in ((29, "v1"), (26, "v1beta3"), (23, "v1beta2"), (0, "v1beta1")) if lab.minor >= since
    )
    api = f"/apis/flowcontrol.apiserver.k8s.io/{version}"
    shares = (
        {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0}
        if lab.minor >= 26
        else {"assuredConcurrencyShares": 1}
    )
    lab.admin.must(
        "POST",
        f"{api}/prioritylevelconfigurations",
        {
            "metadata": {"name": "tenant-low"},
            "spec": {
                "type": "Limited",
                "limited": {
                    **shares,
                    "limitResponse": {
                        "type": "Queue",
                        "queuing": {"queues": 1, "handSize": 1, "queueLengthLimit": 50},
                    },
                },
            },
        },
    )
    lab.admin.must(
        "POST",
        f"{api}/flowschemas",
        {
            "metadata": {"name": "tenants"},
            "spec": {
                "priorityLevelConfiguration": {"name": "tenant-low"},
                "matchingPrecedence": 500,
                "rules": [
                    {
                        "subjects": [{"kind": "User", "user": {"name": "tenant"}}],
                        "resourceRules": [
                            {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}
                        ],
                    }
                ],
            },
        },
    )


@contextlib.contextmanager
def write_burst(lab: Lab, workers: int = 12) -> Iterator[None]:
    """Keeps requests inside their handlers, where a pause of either process then catches them."""
    batch = f"job-{lab.rng.randrange(16**4):04x}"
    steps = [
        object_cycle(
            f"/api/v1/namespaces/{'shop' if n % 3 else 'guarded'}/configmaps", f"{batch}-{n}", configmap
        )
        for n in range(workers)
    ]
    with lab.window(lab.phases, "write-burst", client=AGENTS["batch"]), lab.swarm("batch", steps, rounds=50):
        time.sleep(lab.rng.uniform(0.2, 0.3))
        yield
