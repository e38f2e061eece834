"""Requests to the API, as a program would make them."""

import json
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


def ask(address, path, body=None, headers=None, method=None):
    """The status and the body. A dict is sent as JSON."""
    connection = HTTPConnection(urlsplit(address).netloc)
    headers = {"Content-Type": "application/json"} | (headers or {})
    method = method or ("GET" if body is None else "POST")
    connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
    with connection.getresponse() as response:
        content = response.read()
    connection.close()
    return response.status, json.loads(content) if "json" in response.headers["Content-Type"] else content


def get(address, name, **query):
    status, body = ask(address, f"/api/{name}?{urlencode(query)}")
    assert status == 200, body
    return body
