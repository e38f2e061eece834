"""The headline and body of IPTC ninjs. Version 1 has `body_<format>` fields; 2 and 3 have a list of `bodies`."""

from typing import Any, NamedTuple

from kpe_core.article import RefusedError


class Text(NamedTuple):
    """A field as it was sent."""

    name: str
    value: object
    is_html: bool | None = None
    """None if the record does not say."""


def headline(fields: dict[str, Any]) -> Text | None:
    return _choose(fields, "headline", "headlines")


def body(fields: dict[str, Any]) -> Text | None:
    return _choose(fields, "body", "bodies")


def _choose(fields: dict[str, Any], single: str, plural: str) -> Text | None:
    """The main one, else one with no role, else any. Plain text beats markup, as its spans slice exactly."""
    entries = fields.get(plural) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise RefusedError("wrong_type", f"{plural} must be a list of objects")
    choices = [
        (
            entry.get("role"),
            Text(plural, entry.get("value"), _is_html(entry.get("contenttype", entry.get("contentType")))),
        )
        for entry in entries
    ]
    for name, value in fields.items():
        if name == single or name.startswith(f"{single}_"):
            is_html = _is_html(name)
            # Any other suffix names a role (headline_short), or is no text at all (body_length).
            if name == single or is_html is not None or ("uri" in fields and isinstance(value, str)):
                role = name if is_html is None and name != single else None
                choices.append((role, Text(single, value, is_html)))
    choices = [(role, text) for role, text in choices if text.value not in (None, "")]
    choices.sort(key=lambda choice: (choice[0] != "main", bool(choice[0]), bool(choice[1].is_html)))
    return choices[0][1] if choices else None


def _is_html(content_type: object) -> bool | None:
    name = content_type.lower() if isinstance(content_type, str) else ""
    if "html" in name or "xml" in name or "nitf" in name:
        return True
    return False if "plain" in name or name.endswith("text") else None
