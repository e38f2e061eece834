"""An invented newspaper's web server, on a free loopback port."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


def rss(*items, name="しおかぜ新報"):
    """Each item is a dict of its elements."""
    inside = "".join(f"<item>{''.join(f'<{k}>{v}</{k}>' for k, v in item.items())}</item>" for item in items)
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>{name}</title>{inside}</channel></rss>'.encode()


def item(number, title="北浜線が運休", **more):
    return {"guid": number, "title": title, "link": f"https://shiokaze.example/{number}"} | more


def ids(lines):
    return [json.loads(line)["id"] for line in lines]


class Request(NamedTuple):
    path: str
    headers: dict
    at: float


class Newspaper(ThreadingHTTPServer):
    """`pages` has, by path, a feed's bytes, or a status, headers and body, or a function of the request's handler."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests, self.closing = {}, [], threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"

    def serve(self, path, page):
        self.pages[path] = page
        return f"http://{self.address}{path}"

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def handle_error(self, *_):
        """A client that has had enough hangs up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append(Request(path, dict(self.headers), time.monotonic()))
        if callable(page := self.server.pages[path]):
            return page(self)
        if isinstance(page, bytes):
            etag = f'"{hash(page)}"'
            page = (304, {}, b"") if self.headers["If-None-Match"] == etag else (200, {"ETag": etag}, page)
        status, headers, body = page
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *_):
        pass
