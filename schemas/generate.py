"""`make schemas`: a JSON Schema of each message, and the AsyncAPI document that places them on their topics."""

import json
from collections.abc import Iterator
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

import msgspec

from kpe_core.article import Status
from kpe_core.events import Event
from streams.service.dead_letters import DeadLetter
from streams.service.records import cloud_headers
from streams.service.topics import ARTICLES, CONFIGS, DEAD_LETTERS, EVENTS
from streams.settings import Cluster

FOLDER = Path(__file__).parent


class ArticleRecord(msgspec.Struct):
    """An article in kpe's own form. It needs a title or a body, unless it is a withdrawal.

    kpe takes more than this: IPTC ninjs, XML feeds, other names and ways to write a time. See docs/input.md.
    """

    id: str | int
    title: str | None = None
    body: str | None = None
    published_at: datetime | None = None
    version: float | str | None = None
    versioncreated: datetime | None = None
    status: Status | None = "usable"
    embargo_until: datetime | None = None
    url: str | None = None
    source: str | None = None
    sections: str | list[str] | None = None


MESSAGES: dict[str, tuple[type, str]] = {
    "article": (ArticleRecord, ARTICLES),
    **{(tag := kind.__struct_config__.tag): (kind, EVENTS[tag]) for kind in get_args(Event.__value__)},
    "dead_letter": (DeadLetter, DEAD_LETTERS),
}
"""The type of each, and its topic."""


def _headers(name: str) -> dict[str, Any]:
    """Those that are the same for two different events are constants."""
    one, other = (dict(cloud_headers(Cluster(prefix=text), name, text, 1)) for text in ("kpe", "other"))
    values = {key: {"const": v.decode()} if v == other[key] else {"examples": [v.decode()]} for key, v in one.items()}
    properties = {key: {"type": "string"} | value for key, value in values.items()}
    return {"type": "object", "properties": properties, "required": list(one)}


def _asyncapi() -> dict[str, Any]:
    channels, operations = {}, {}
    for name, (_, topic) in MESSAGES.items():
        message: dict[str, Any] = {"payload": {"$ref": f"{name}.schema.json"}}
        if topic == ARTICLES:
            message["description"] = (
                "A record may also be RSS, Atom, a WordPress export or NewsML: see docs/formats.md."
            )
        else:
            message["headers"] = _headers(name)
        if topic in EVENTS.values():
            subject = "article_id" if name in ("keyphrases", "related") else f"{name}_id"
            message["bindings"] = {"kafka": {"key": {"type": "string", "description": f"Its `{subject}`."}}}
        channels[topic] = {
            "address": f"{{prefix}}.{topic}",
            "parameters": {"prefix": {"default": Cluster.prefix, "description": "KPE_PREFIX"}},
            "messages": {name: message},
            "bindings": {"kafka": {"topicConfiguration": {"cleanup.policy": [CONFIGS[topic]["cleanup.policy"]]}}},
        }
        action = "receive" if topic == ARTICLES else "send"
        operations[f"{action}-{topic}"] = {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
    summary = "Each event is the whole state of its subject. Keep the highest revision that you have seen of each."
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "kpe", "version": version("kpe"), "description": summary},
        "defaultContentType": "application/json",
        "servers": {"local": {"host": Cluster.kafka, "protocol": "kafka"}},
        "channels": channels,
        "operations": operations,
    }


def files() -> Iterator[tuple[Path, str]]:
    documents = {"asyncapi.json": _asyncapi()}
    for name, (kind, _) in MESSAGES.items():
        # Draft 7 is the one that AsyncAPI builds on.
        _, definitions = msgspec.json.schema_components([kind], ref_template="#/definitions/{name}")
        schema = {"$schema": "http://json-schema.org/draft-07/schema#", **definitions.pop(kind.__name__)}
        documents[f"{name}.schema.json"] = schema | ({"definitions": definitions} if definitions else {})
    for name, document in documents.items():
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        yield FOLDER / name, text.replace('"items": false', '"additionalItems": false').replace("prefixItems", "items")


if __name__ == "__main__":
    for path, text in files():
        path.write_text(text, "utf-8")
