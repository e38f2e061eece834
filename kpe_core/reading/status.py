"""Whether and when a record may be published, from every field that looks as if it says so.

A field is known by its name. It is then obeyed or refused, never ignored, and where fields disagree the strictest wins.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Literal

from kpe_core.article import CLOCK_TOLERANCE, RefusedError, Status
from kpe_core.reading.names import LONGEST_NAME, Fields, is_blank, key_of, words_of
from kpe_core.reading.times import parse_time, read_time

type Role = Literal["status", "action", "hides", "shows", "password", "embargo", "date"]

_NAMES: dict[Role, str] = {
    "embargo": r""".*(embargo|解禁|エンバーゴ).* | (hold|held|withheld|hidden|hide|private)(until|till) | notbefore
        | (release|publish|golive|scheduled?|scheduledpublish|available|visible|valid)
          (at|on|up|from|after|start|date|time|datetime)(utc|gmt|jst)? | scheduledfor
        | (公開|掲載|配信)(予定|予約|開始).* | 予約(公開|投稿|配信)?(日時?|時刻)""",
    "date": r"""(published|released|pub|publication|post)(at|on|date|time)(utc|gmt|jst)? | datepublished
        | (公開|掲載|配信|投稿)(日時?|時刻)""",
    "status": r""".*status(code|id|name|flag|flg)? | (pub|publish|published|publication|post|workflow)?state
        | .*visibility | .*(ステータス|ステイタス|状態) | (公開|掲載|配信|承認)(状況|区分|設定|範囲|可否)""",
    "action": "action | op | operation | 処理区分 | 更新区分",
    "hides": r"""(is|was)?(post|article)?(draft|private|hidden|hide|del|deleted?|removed|trash(ed)?|unpublish(ed)?
          |withdrawn|withheld|retracted|killed|cancell?ed|disabled|confidential|protected|(on)?hold|scheduled
          |(donot|no)publish|taken?down)(flag|flg|at|on|date)?
        | (publish|visible)(until|end)
        | (非公開|未公開|非表示|下書き?|削除|取り?消し?|取り?下げ|保留|(公開|掲載|配信)(終了|停止|不可|禁止))
          (済み?)?(フラグ|日時?)?""",
    "shows": r"""(is)?(publish(ed|able)?|released|public|visible|active|enabled|approved)(flag|flg)?
        | (公開|掲載|表示)(フラグ|中|済み?)?""",
    "password": "(post)?password | パスワード",
}
_ROLES = {role: re.compile(pattern, re.VERBOSE) for role, pattern in _NAMES.items()}
_OF_SOMETHING_ELSE = re.compile(
    r"""\b(comments?|ping|pingback|trackback|http|response|payment|author|user|account|image|photo|video|thumbnail
    |translation|sync|seo|index|cache|copyright|paywall|weather|match|game|traffic|address|location|geo
    |marital)(\ |status)
    |コメント|画像|写真|動画|翻訳|天気|運行|試合|健康""",
    re.VERBOSE,
)
_WRAPPERS = re.compile(
    "meta|metadata|itemmeta|attributes|fields|customfields|properties|acf|settings|options|flags|data|sys"
    "|publish|publication|publishing|workflow|schedule|content|body|article|post"
)
"""Objects whose fields are about the article itself, unlike those of an author or a photo."""

# `canceled` is for good, so all that an editor could undo, deleting included, is only `withheld`.
_WORDS: dict[Status, str] = {
    "usable": """usable publish published public live active online visible open released approved final ok 200
        new create created update updated corrected
        公開 公開中 公開済 公開済み 掲載 掲載中 配信済 配信済み 新規 更新 訂正""",
    "withheld": """withheld withhold draft autodraft pending review inreview private hidden unpublished inactive
        offline future scheduled inherit protected hold onhold spiked rejected trash trashed delete deleted remove
        removed withdrawn retracted recalled
        非公開 未公開 非表示 下書き 下書 保留 予約 予約済み 予約投稿 公開予定 公開前
        公開終了 公開停止 掲載終了 配信停止 承認待ち レビュー待ち 削除 削除済 削除済み ゴミ箱 取消 取り消し 取り下げ""",
    "canceled": "canceled cancelled kill killed",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
_FLAGS = dict.fromkeys(["true", "1", "yes", "y", "t", "on", "はい", "あり", "有", "○", "〇"], True) | dict.fromkeys(
    ["false", "0", "no", "n", "f", "off", "none", "いいえ", "なし", "無", "無し", "×"], False
)
_REGION = re.compile(r"[A-Z]{2}|.{2,12}[都道府県州]")
_REMARK = re.compile(".*(notes?|reason|comment|text|type|by|理由|備考|条件|メモ)")
_ZONE_MISTAKE = timedelta(hours=10)
"""How far ahead a time of deletion is when Japan time was taken for UTC."""


def role_of(name: str) -> Role | None:
    """What a field of this name says about publishing, if anything."""
    return _role(name[:LONGEST_NAME])


@lru_cache(maxsize=4096)
def _role(name: str) -> Role | None:
    words = [word for word in words_of(name) if not word.isdigit()]
    if not words or _OF_SOMETHING_ELSE.search(" ".join(words)):
        return None
    found = (role for role, pattern in _ROLES.items() if pattern.fullmatch("".join(words)))
    return next(found, "status" if words[-1] == "state" else None)


class Publishing:
    """The fields of one record that say whether and when it may be published."""

    def __init__(self, fields: Fields, now: datetime) -> None:
        self._fields, self._now = fields, now
        self._found = list(look_alikes(fields))

    def status(self) -> Status:
        """The strictest status. A withdrawal stands even if another field cannot be read."""
        said: set[Status | None] = set()
        unreadable = []
        for name, role, value in self._found:
            said.add(status := self._status_of(name, role, value))
            if status is None:
                unreadable.append(name)
        if "canceled" in said:
            return "canceled"
        if "withheld" in said:
            return "withheld"
        if unreadable:
            raise RefusedError("invalid_status", _unreadable_status(unreadable[0]))
        return "usable"

    def embargo(self) -> datetime | None:
        """The latest time before which a field says that it may not be published."""
        times, undated = [], []
        for name, role, value in self._found:
            if role in ("date", "shows") and key_of(name) != "publishedat":  # which the linker itself waits for
                if (time := parse_time(value)) and time > self._now + CLOCK_TOLERANCE:
                    times.append(time)
            elif role == "embargo":
                key = key_of(name)
                is_flag = "until" not in key and not (key == "embargoed" and "uri" in self._fields)
                if is_flag and (_flag(value) is False or value in ("lifted", "released")):
                    continue
                if is_flag and (_flag(value) or (_REMARK.fullmatch(key) and not parse_time(value))):
                    undated.append(name)
                else:  # As text, a small number such as the flag 1 is refused. As a number, it is a time long past.
                    text = str(value) if isinstance(value, int | float) else value
                    times.append(read_time(name, text, "invalid_embargo"))
        if undated and not times:
            raise RefusedError("invalid_embargo", f"{undated[0]} speaks of an embargo, but no field says when it ends")
        return max(times, default=None)

    def is_readable(self) -> bool:
        try:
            self.status()
            self.embargo()
        except RefusedError:
            return False
        return True

    def _status_of(self, name: str, role: Role, value: object) -> Status | None:
        """What one field says, or None if it cannot be read."""
        word, flag = _word(value) if isinstance(value, str) else "", _flag(value)
        match role:
            case "status" if word == "embargoed":
                return "usable" if self._has_embargo_time else "withheld"
            case "status" if word not in _STATUSES and key_of(name) == "state" and self._is_region(value):
                return "usable"
            case "status":
                return _STATUSES.get("200" if value == 200 else word)
            case "action":
                return _STATUSES.get(word, "usable")
            case "hides" if flag is None:
                if time := parse_time(value):  # such as deleted_at. kpe cannot take an article down at a later time.
                    return "withheld" if time <= max(self._now, datetime.now(UTC)) + _ZONE_MISTAKE else None
                return "withheld" if _STATUSES.get(word) == "withheld" else None
            case "hides":
                return "withheld" if flag else "usable"
            case "shows" if flag is None:
                return "usable" if parse_time(value) else _STATUSES.get(word)
            case "shows":
                return "usable" if flag else "withheld"
            case "password":
                return "usable" if value is False else "withheld"
        return "usable"

    def _is_region(self, value: object) -> bool:
        """Whether `state` is part of an address."""
        return isinstance(value, str) and (self._has_address or _REGION.fullmatch(value.strip()) is not None)

    @cached_property
    def _has_address(self) -> bool:
        return any(key_of(name) in ("city", "country") for name in self._fields)

    @cached_property
    def _has_embargo_time(self) -> bool:
        return any(role == "embargo" and _flag(value) is None and parse_time(value) for _, role, value in self._found)


def look_alikes(fields: Fields, depth: int = 3) -> Iterator[tuple[str, Role, object]]:
    """Each field's name, role and value, with those of the objects that wrap an article's own."""
    for name, value in fields.items():
        if depth and _is_wrapper(name, value):
            yield from look_alikes(value, depth - 1)
        elif (role := role_of(name)) and not is_blank(value) and not _is_zero_date(value):
            yield name[:LONGEST_NAME], role, value


def without_look_alikes(fields: Fields, depth: int = 3) -> Fields:
    """All that `look_alikes` does not give."""
    return {
        name: without_look_alikes(value, depth - 1) if depth and _is_wrapper(name, value) else value
        for name, value in fields.items()
        if not role_of(name)
    }


def _is_wrapper(name: str, value: object) -> bool:
    return isinstance(value, dict) and _WRAPPERS.fullmatch(key_of(name)) is not None


def _is_zero_date(value: object) -> bool:
    """How MySQL says that a date is not set."""
    return isinstance(value, str) and value.startswith("0000-00-00")


def _word(value: str) -> str:
    """A status without its case, width, separators and the `stat:` of IPTC's codes."""
    return key_of(value.removeprefix("stat:")) if len(value) < 100 else ""


def _flag(value: object) -> bool | None:
    if isinstance(value, str) and len(value) < 20:
        return _FLAGS.get(unicodedata.normalize("NFKC", value).strip().lower())
    return bool(value) if isinstance(value, int | float) and value in (0, 1) else None


def _unreadable_status(name: str) -> str:
    if key_of(name) in ("status", "pubstatus"):
        return f"{name} must be usable, withheld or canceled"
    return f"{name} looks like a status, and kpe cannot obey its value; say what it means with --map status=EXPRESSION"
