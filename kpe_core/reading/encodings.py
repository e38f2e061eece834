"""Which codec turns a file's bytes into text."""

import codecs
import re
from contextlib import suppress

from kpe_core.article import RefusedError

_XML = re.compile(r"\s*<(\?xml|!|[A-Za-z][\w:.-]*(\s+[\w:.-]+\s*=|>\s*<|>?\s*$))", re.ASCII)
_DECLARED = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]{1,40})""", re.ASCII)
_JAPANESE = re.compile("[\u3040-\u9fff]")
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def codec_for(encoding: str) -> str:
    try:
        "".encode(encoding)  # which, unlike a lookup, knows that base64 is not for text
    except LookupError, UnicodeError:
        raise ValueError(f"{encoding} is not an encoding; try utf-8, shift_jis, euc-jp or utf-16") from None
    name = codecs.lookup(encoding).name
    return "cp932" if name == "shift_jis" else name  # what Windows saves under that name, with ① and 髙


def xml_codec(start: bytes, otherwise: str) -> str | None:
    """The codec that XML names by its byte-order mark or else its declaration, or None if this is not XML."""
    marked = next((codec for mark, codec in _MARKS.items() if start.startswith(mark)), None)
    text = start[:4096].decode(marked or "latin-1", errors="replace")
    if not _XML.match(text):
        return None
    if marked or not (declared := _DECLARED.match(text)):
        return marked or otherwise
    with suppress(UnicodeError):  # A program that reads a file and sends it as UTF-8 leaves the declaration as it was.
        if _JAPANESE.search(codecs.getincrementaldecoder("utf-8")().decode(start)):
            return "utf-8"
    try:
        codec = codec_for(declared[1].lower().removeprefix("x-"))
        # A declaration that was readable as ASCII cannot be right about UTF-16.
        return codec if b"<?xml".decode(codec) == "<?xml" else otherwise
    except ValueError:
        return otherwise


def misencoded(codec: str, *, is_xml: bool) -> RefusedError:
    remedy = "in the XML declaration" if is_xml else "with --encoding"
    message = f"the text is not {codec.removesuffix('-sig')}; name its encoding {remedy}, such as shift_jis or utf-16"
    return RefusedError("invalid_encoding", message)
