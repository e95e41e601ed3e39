"""The addresses, API paths, identities and clock that all parts of a run share."""

from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

HOST = "127.0.0.1"
API_PORT, ETCD_PORT, PEER_PORT, HOOK_PORT, CLOSED_PORT = 6443, 2379, 2380, 9443, 9444
CONVERT_PORT, PROXY_PORT = 9445, 2381
MERGE = "application/merge-patch+json"
ADMISSION = "/apis/admissionregistration.k8s.io/v1"
RBAC = "rbac.authorization.k8s.io"
ARCHIVE = "/api/v1/namespaces/archive/configmaps"
HOOKS = {"mutating": "defaults", "validating": "policy"}  # registered in every scenario

# Cluster adds its own clients to AGENTS, GROUPS and USERS, so read them only once a run has begun.
AGENTS = {
    "setup": "lab-setup/1.0",
    "node": "node-agent/v0.9.1 (linux/amd64) lab/3f2a1bc",
    "deploy": "deploy-bot/2.4.0",
    "dashboard": (
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"
    ),
    "operator": "widget-operator/v0.3.0 (linux/amd64) kubernetes/$Format",
    "sync": "config-sync/1.7.2",
    "backup": "backup-tool/5.1",
    "probe": "health-probe/1.0",
    "batch": "batch-runner/3.2.0",
    "tenant": "report-builder/0.8.4",
    "inventory": "inventory-scanner/v2.1.0 (linux/amd64)",
}
GROUPS = {"tenant": "tenants"}  # everyone else is in system:masters, which is never queued
COMPONENT_USERS = {
    "controller-manager": "system:kube-controller-manager",
    "scheduler": "system:kube-scheduler",
}
USERS = dict(COMPONENT_USERS)  # everyone else is named as in AGENTS


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
