"""Keeps a run off the host's network and disk, and bounds its time."""

import argparse
import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import NoReturn


def give_up(signum: int, frame: FrameType | None) -> NoReturn:
    raise SystemExit(f"stopped by {signal.Signals(signum).name}")


def isolate(args: argparse.Namespace, max_seconds: int) -> None:
    """Installs the binaries, starts this program again in namespaces of its own, and bounds its time."""
    args.tools = args.tools.resolve()
    if not args.isolated:
        for prefix, package in (
            (f"k8s-{args.version}", f"kubernetes-server={args.version}"),
            (f"etcd-{args.etcd_version}", f"etcd={args.etcd_version}"),
        ):
            if not (args.tools / prefix / "bin").is_dir():
                subprocess.run(
                    [
                        "micromamba",
                        "create",
                        "-q",
                        "-y",
                        "--no-deps",
                        "-c",
                        "conda-forge",
                        "-p",
                        args.tools / prefix,
                        package,
                    ],
                    check=True,
                )
        os.execvp(
            "unshare", ["unshare", "--net", "--uts", "--mount", sys.executable, *sys.argv, "--isolated"]
        )
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run: this network namespace has more than a loopback interface")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    socket.sethostname("lab")
    signal.signal(signal.SIGALRM, give_up)
    signal.signal(signal.SIGTERM, give_up)
    signal.alarm(max_seconds)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder in memory, so that a busy disk adds no stalls of its own."""
    with tempfile.TemporaryDirectory(prefix="record-") as work:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g,mode=700", "tmpfs", work], check=True)
        try:
            yield Path(work)
        finally:
            subprocess.run(["umount", "--lazy", work], check=True)
