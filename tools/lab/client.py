"""An API client that notes every request as it saw it."""

import http.client
import json
import socket
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lab.common import AGENTS, API_PORT, Json, now

if TYPE_CHECKING:
    from lab.control_plane import Lab


class Client:
    """One keep-alive HTTP/1.1 connection with its own user and User-Agent."""

    def __init__(self, lab: "Lab", who: str, record: bool = True, host: str | None = None) -> None:
        self.lab, self.who, self.record, self.host = lab, who, record, host
        self.conn: http.client.HTTPSConnection | None = None
        self.tls, self.token = lab.tls, lab.tokens[who]

    def __call__(
        self,
        method: str,
        path: str,
        body: Any = None,
        ctype: str = "application/json",
        read_rate: float | None = None,
    ) -> tuple[int, bytes]:
        """Returns (status, body); status is 0 if no complete answer came."""
        headers = {
            "Authorization": "Bearer " + self.token,
            "User-Agent": AGENTS[self.who],
            "Accept": "application/json, */*",
        }
        if body is not None:
            headers["Content-Type"] = ctype
            body = json.dumps(body).encode()
        row: Json = {"start": now(), "who": self.who, "method": method, "path": path}
        status, data = 0, b""
        try:
            if self.conn is None:
                host = self.host or self.lab.next_server()
                self.conn = http.client.HTTPSConnection(host, API_PORT, timeout=45, context=self.tls)
                self.conn.connect()
                if read_rate:
                    self.conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)
            self.conn.request(method, path, body, headers)
            response = self.conn.getresponse()
            row["auditID"] = response.getheader("Audit-Id")
            chunks = []
            while chunk := response.read(1 << 16):
                chunks.append(chunk)
                if read_rate:
                    time.sleep(len(chunk) / read_rate)
            status, data = response.status, b"".join(chunks)
        except (OSError, http.client.HTTPException) as error:
            row["error"] = type(error).__name__
            if self.conn is not None:
                self.conn.close()
            self.conn = None
        if self.record:
            self.lab.requests.append({**row, "end": now(), "status": status, "bytes": len(data)})
        return status, data

    def must(self, *args: Any, **kwargs: Any) -> None:
        status, data = self(*args, **kwargs)
        if status == 0:  # the server closes a connection that has been idle for 90 s
            status, data = self(*args, **kwargs)
        if not 200 <= status < 300:
            raise RuntimeError(f"{args[0]} {args[1]}: {status} {data[:300]!r}")


# One round of a workload, given its client and the round's number. The result is ignored.
Step = Callable[[Client, int], object]
