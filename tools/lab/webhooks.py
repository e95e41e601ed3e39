"""The webhooks that the API server calls, each with a delay that a fault can set."""

import contextlib
import http.server
import json
import ssl
import threading
import time
from pathlib import Path
from typing import ClassVar

from lab.common import HOST


class Webhook(http.server.BaseHTTPRequestHandler):
    """Allows everything, after the delay currently set for the request's path."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    delays: ClassVar[dict[str, float]] = {}

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(self.delays.get(self.path.split("?")[0], 0))
        answer = {"uid": review["request"]["uid"], "allowed": True}
        body = json.dumps(
            {"apiVersion": review["apiVersion"], "kind": "AdmissionReview", "response": answer}
        ).encode()
        with contextlib.suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Reviews(Webhook):
    """Also answers token, access and conversion reviews."""

    def do_POST(self) -> None:
        route = self.path.split("?")[0]
        if route not in ("/authn", "/authz", "/convert"):
            return super().do_POST()
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(self.delays.get(route, 0))
        answer = {"apiVersion": review["apiVersion"], "kind": review["kind"]}
        if route == "/authn":
            answer["status"] = {
                "authenticated": True,
                "user": {"username": "sso:operator", "groups": ["system:masters"]},
            }
        elif route == "/authz":
            answer["status"] = {"allowed": True}
        elif route == "/convert":
            asked = review["request"]
            objects = [{**item, "apiVersion": asked["desiredAPIVersion"]} for item in asked["objects"]]
            answer["response"] = {
                "uid": asked["uid"],
                "result": {"status": "Success"},
                "convertedObjects": objects,
            }
        body = json.dumps(answer).encode()
        with contextlib.suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


class OneShotReviews(Reviews):
    """Keeps no connection open, so that closing its port refuses the very next call."""

    protocol_version = "HTTP/1.0"


class QuietServer(http.server.ThreadingHTTPServer):
    """Prints no traceback, since faults break connections on purpose."""

    def handle_error(self, request: object, client_address: object) -> None:
        pass


def serve(work: Path, port: int, handler: type[Webhook]) -> QuietServer:
    server = QuietServer((HOST, port), handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(work / "tls.crt", work / "tls.key")
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    return server
