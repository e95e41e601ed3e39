"""What the `dependencies` scenario needs besides webhooks: a path to etcd, a KMS plugin, a certificate.

grpc and cryptography are imported on use, so that the other scenarios run without them.
"""

import concurrent.futures
import contextlib
import datetime
import queue
import socket
import threading
import time
from pathlib import Path

from lab.common import ETCD_PORT, HOST, PROXY_PORT
from lab.webhooks import Webhook

# Data, and the monotonic time at which to pass it on. Empty data ends the stream.
Line = queue.SimpleQueue[tuple[float, bytes]]


class DelayLine:
    """Forwards TCP to etcd, holding each piece of data for `delay` seconds in either direction."""

    def __init__(self) -> None:
        self.delay: float = 0
        self.listener = socket.create_server((HOST, PROXY_PORT), backlog=512)
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            near = self.listener.accept()[0]
            try:
                far = socket.create_connection((HOST, ETCD_PORT))
            except OSError:
                near.close()
                continue
            for source, sink in ((near, far), (far, near)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                line: Line = queue.SimpleQueue()
                threading.Thread(target=self.take, args=[source, line], daemon=True).start()
                threading.Thread(target=self.give, args=[sink, line], daemon=True).start()

    def take(self, source: socket.socket, line: Line) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                line.put((time.monotonic() + self.delay, data))
        line.put((0, b""))

    @staticmethod
    def give(sink: socket.socket, line: Line) -> None:
        with contextlib.suppress(OSError):
            while (piece := line.get())[1]:
                time.sleep(max(0, piece[0] - time.monotonic()))
                sink.sendall(piece[1])
            sink.shutdown(socket.SHUT_RDWR)


def serve_kms(path: Path) -> object:
    """A KMS v1 plugin that encrypts nothing. Its requests hold a version, then the payload."""
    import grpc

    def echo(request: bytes, _: object) -> bytes:
        time.sleep(Webhook.delays.get("kms", 0))
        return b"\x0a" + request[3 + request[1] :]

    methods = {"Version": lambda *_: b"\x0a\x07v1beta1\x12\x03lab\x1a\x011", "Encrypt": echo, "Decrypt": echo}
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(16))
    server.add_generic_rpc_handlers(
        [
            grpc.method_handlers_generic_handler(
                "v1beta1.KeyManagementService",
                {name: grpc.unary_unary_rpc_method_handler(f) for name, f in methods.items()},
            )
        ]
    )
    server.add_insecure_port(f"unix://{path}")
    server.start()
    return server


def write_expired_certificate(work: Path) -> None:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    issuer = x509.load_pem_x509_certificate((work / "tls.crt").read_bytes())
    key = serialization.load_pem_private_key((work / "tls.key").read_bytes(), None)
    assert isinstance(key, rsa.RSAPrivateKey)  # Lab.write_config makes no other kind
    today, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "legacy-agent")])
    made = x509.CertificateBuilder(
        issuer.subject, name, key.public_key(), x509.random_serial_number(), today - 366 * day, today - day
    ).sign(key, hashes.SHA256())
    (work / "expired.crt").write_bytes(made.public_bytes(serialization.Encoding.PEM))
