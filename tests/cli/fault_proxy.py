"""An HTTP proxy on loopback, before the tests' S3 server, that records requests and fails some."""

import http.client
import socket
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REFUSALS = {
    "denied": (403, "AccessDenied"),
    "500": (500, "InternalError"),
    "502": (502, None),
    "slow_down": (503, "SlowDown"),
}


class Request(str):
    """Reads as "METHOD /path?query"."""

    def __new__(cls, handler):
        request = super().__new__(cls, f"{handler.command} {unquote(handler.path)}")
        request.method = handler.command
        request.is_ranged = "Range" in handler.headers
        return request


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while True:
            line = self.rfile.readline()
            size = int(line, 16)
            body += line + self.rfile.read(size + 2)
            if size == 0:
                return body

    def forward(self, body):
        upstream = http.client.HTTPConnection(self.server.upstream)
        headers = {name: value for name, value in self.headers.items() if name.lower() != "expect"}
        upstream.request(self.command, self.path, body, headers)
        response = upstream.getresponse()
        answer = response.status, response.getheaders(), response.read()
        upstream.close()
        if "Range" in self.headers:
            self.server.ranges.append(len(answer[2]))
        return answer

    def answer(self, status, headers, body, cut=False):
        self.send_response_only(status)
        headers = {name.title(): value for name, value in headers}
        headers.pop("Transfer-Encoding", None)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if cut else body)
        self.close_connection = cut

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def serve(self):
        body = self.read_body()
        request = Request(self)
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if fault in REFUSALS:
            status, code = REFUSALS[fault]
            text = f"<Error><Code>{code}</Code><Message>Try again.</Message></Error>"
            self.answer(status, [], (text if code else "<html>Bad Gateway</html>").encode())
        elif fault == "reset":
            self.reset()
        elif fault == "lost_answer":
            self.forward(body)
            self.reset()
        else:
            self.answer(*self.forward(body), cut=fault == "cut")

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class FaultProxy(ThreadingHTTPServer):
    """`fault` gets a Request, and gives None or a fault that Handler.serve knows."""

    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = urlsplit(upstream).netloc
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.ranges = []  # The bytes of each ranged read.
        self.fault = lambda _: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
