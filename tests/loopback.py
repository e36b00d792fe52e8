"""HTTP servers on this machine, which stand in for data hosts and translation engines."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):  # the client has given up
            self.server.respond(self)

    do_HEAD = do_POST = do_GET

    def reply(self, body=b"", status=200, headers=None, cut=None):
        """Announce the whole of `body`, and send it up to `cut`."""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut])

    def hang(self):
        self.server.closing.wait()

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(respond):
    """The address of a server that passes each `Request` to `respond`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        server.socket.listen(64)
        server.respond, server.closing = respond, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.closing.set()
            server.shutdown()
