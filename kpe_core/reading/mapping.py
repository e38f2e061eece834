"""`--map FIELD=EXPRESSION`: kpe's fields, taken by JMESPath from records that name them otherwise."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from kpe_core.article import RefusedError
from kpe_core.reading import debezium
from kpe_core.reading.names import Fields, is_blank, keep_all, key_of
from kpe_core.reading.status import Publishing, look_alikes, without_look_alikes

FIELDS = (
    *("id", "title", "body", "published_at", "version", "versioncreated", "status", "embargo_until"),
    *("url", "source", "sections", "keyphrases", "story", "post_type"),
)
"""What can be mapped."""
OWN_NAMES = {key_of(name): name for name in FIELDS}
MAPPED = "_mapped"
"""Marks a record that has been mapped, so that a worker does not map again what `kpe publish` sent."""

type Path = tuple[str, ...]


class Mapped(NamedTuple):
    fields: Fields
    unmatched: list[str]
    flaw: RefusedError | None = None


@dataclass(frozen=True)
class FieldMap:
    """Pairs of a field and its JMESPath expression."""

    expressions: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, assignments: Iterable[str]) -> FieldMap:
        """Read strings such as "title=after.headline". A wrong one raises `ValueError`."""
        expressions: dict[str, str] = {}
        for assignment in assignments:
            name, equals, expression = assignment.partition("=")
            if not equals or not (field := OWN_NAMES.get(key_of(name))):
                raise ValueError(f"{assignment!r} is not FIELD=EXPRESSION, where FIELD is one of {', '.join(FIELDS)}")
            if field in expressions:
                raise ValueError(f"{field} is mapped twice")
            # JMESPath wants quotes around 本文, which a shell would take away.
            is_bare_name = expression.strip().isidentifier() and not expression.isascii()
            expressions[field] = f'"{expression.strip()}"' if is_bare_name else expression
            try:
                _compile(expressions[field])
            except JMESPathError:
                hint = 'a name with spaces or signs goes in double quotes, as in after."本文"'
                raise ValueError(f"{assignment!r} has no valid JMESPath expression; {hint}") from None
        return cls(tuple(expressions.items()))

    def __bool__(self) -> bool:
        return bool(self.expressions)

    def columns(self) -> set[str]:
        """The names that it reads at the top of a record."""
        return {path[0] for _, expression in self.expressions for path in _compile(expression)[1]}

    def unmatched(self, record: Fields) -> list[str]:
        """The fields whose expressions name nothing that the record has."""
        read = ((field, _compile(expression)[1]) for field, expression in self.expressions)
        return [field for field, paths in read if paths and not any(_has(record, path) for path in paths)]

    def mismatch(self, fields: Iterable[str], where: str) -> RefusedError:
        listed = ", ".join(f"{field}={expression}" for field, expression in self.expressions if field in fields)
        return RefusedError("map_mismatch", f"--map {listed} matches nothing in {where}")

    def apply(self, sent: Fields, now: datetime) -> Mapped:
        """The record in kpe's own form. One that is plainly of another shape than the map expects is left as it is."""
        if not self or MAPPED in sent:
            return Mapped(sent, [])
        payload, row = debezium.payload_of(sent), debezium.row_of(sent)
        deleted = debezium.deleted_row(payload)
        root = {"payload": payload} | payload
        if debezium.is_change(payload):  # For a deletion, `after.id` finds the row that went.
            payload = payload | {"after": row if deleted is None else deleted}
            root = payload["after"] | {"payload": payload} | payload
        chosen = {field: _compile(text) for field, text in self.expressions if field == "id" or deleted is None}
        unmatched = [field for field in self.unmatched(root) if field in chosen]
        if (essential := chosen.keys() & {"id", "title", "body"}) and essential <= set(unmatched):
            return Mapped(sent, unmatched)

        values, flaw = {}, None
        for field, (expression, _) in chosen.items():
            try:
                if not is_blank(value := expression.search(root)):
                    values["headline" if field == "title" and "uri" in row else field] = value
            except JMESPathError, TypeError:  # whose message would quote the value
                flaw = RefusedError("map_mismatch", f"the expression of --map {field} cannot be applied to this record")

        read = {field: paths for field, (_, paths) in chosen.items()}
        text_paths = read.get("title", []) + read.get("body", [])
        moved = {path[0] for path in text_paths if not _is_own(path[0])} | ({"headlines"} if "title" in read else set())
        others = [pair for pair in without_look_alikes(row).items() if pair[0] not in moved]
        above_text = dict.fromkeys(path[:depth] for path in text_paths for depth in range(1, len(path)))
        holders = [row] if debezium.is_change(payload) else [row, *(_at(root, path) for path in above_text)]
        publishing = _unmapped_publishing(holders, read, values, now)
        return Mapped(keep_all([*others, *publishing, *values.items()]) | {MAPPED: True}, unmatched, flaw)


NO_MAP = FieldMap()


def _unmapped_publishing(
    holders: Iterable[object], read: dict[str, list[Path]], values: Fields, now: datetime
) -> Iterator[tuple[str, object]]:
    """Each status or embargo in the objects that hold the text, which counts unless the map has explained it."""
    explained = {path[-1] for field in ("status", "embargo_until") for path in read.get(field, ())}
    explained |= {paths[0][-1] for paths in read.values() if len(paths) == 1 and not _is_own(paths[0][-1])}
    for holder in holders:
        for name, role, value in look_alikes(holder) if isinstance(holder, dict) else ():
            # A field that kpe cannot read gives way to a mapped value. One that it can read still counts.
            is_overruled = ("embargo_until" if role == "embargo" else "status") in values
            is_dropped = name in explained or (is_overruled and not Publishing({name: value}, now).is_readable())
            if role == "date" or not is_dropped:
                yield name, value


def _is_own(name: str) -> bool:
    return key_of(name) in OWN_NAMES


@cache
def _compile(expression: str) -> tuple[ParsedResult, list[Path]]:
    compiled = jmespath.compile(expression)
    return compiled, list(_paths(compiled.parsed))


def _paths(node: Any) -> Iterator[Path]:
    """What an expression reads from the top of a record, such as ("after", "headline")."""
    kind, children = node["type"], [child for child in node["children"] if isinstance(child, dict)]
    if kind == "field":
        yield (node["value"],)
    elif kind == "subexpression" and all(child["type"] == "field" for child in children):
        yield tuple(child["value"] for child in children)
    elif kind != "expref":
        is_chain = kind in ("subexpression", "pipe", "index_expression") or kind.endswith("projection")
        for child in children[:1] if is_chain else children:
            yield from _paths(child)


def _at(value: Any, path: Path) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _has(root: Fields, path: Path) -> bool:
    return isinstance(parent := _at(root, path[:-1]), dict) and path[-1] in parent
