"""The options that both recorders take."""

import argparse
from pathlib import Path


def recorder_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--version", required=True, help="kubernetes-server version, e.g. 1.34.3")
    parser.add_argument("--etcd-version", default="3.4.16")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-v", "--verbosity", type=int, default=0, help="of kube-apiserver only")
    parser.add_argument("--tools", type=Path, default=Path("tools"))
    parser.add_argument("--out", type=Path, default=Path("out"))
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    return parser
