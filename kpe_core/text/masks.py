"""What stands among an article's prose and is not prose: markup, addresses and credits."""

import re

from kpe_core.text.repairs import KANJI
from kpe_core.text.rewriting import Edit, Rule, replacing

MASK = "▯"
"""Takes their place. MeCab reads it as a symbol, and no phrase may contain it."""

_VALUE = r"""(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|[”“″][^”“″\n]{0,500}+[”“″])"""
_MARKUP = re.compile(
    rf"""\[(?:
        /[\w-]{{1,40}}+\]
      | [\w-]{{1,40}}+\s++[\w-]{{1,40}}+(?<=[a-zA-Z0-9])\s?=(?:{_VALUE}|[^\[\]\n]){{0,500}}+\]
      | [a-z][a-z0-9_-]{{0,40}}+(?:[\ =:/](?:{_VALUE}|[\ -Z\\^-~]){{0,500}}+)?\]
      | [A-Za-z][\w-]{{0,40}}(?:[_=][!-Z\\^-~]{{1,200}}+|\ ?/)\]
      | (?P<paired>[\w-]{{1,40}}+)\]
      )
    | \{{(?:\{{[^{{}}\n]{{1,500}}+\}}\}} | %[^{{}}\n]{{1,500}}+\}})
      # HTML that was escaped, and so not read as HTML.
    | <(?:/[a-z][a-z0-9]*+ | (?:br|hr|p|b|i|em|strong|div|span|li|ul|h[1-6])\ ?/?
      | [a-z][a-z0-9]*+\ [\w-]++=[^<>]{{0,500}}+)>
    """,
    re.VERBOSE,
)
_CLOSING = re.compile(r"\[/([\w-]{1,40})\]")

_PATH = rf"(?:[!#-&*-;=?-Z_a-z~]|(?<=[/=#])[{KANJI}ァ-ー]++|\([!-'*-~]{{0,100}}\))*+"
_HOST = r"(?:[A-Za-z0-9-]{1,63}+\.){1,8}"
_ENDINGS = "com|net|org|info|biz|jp|io|tv|me|ly|co|gl|be|gov|edu|uk|us|cn|kr|tokyo|news|app|dev|example|test|invalid"
_ADDRESS = re.compile(
    rf"""(?<![A-Za-z0-9])(?:
      (?:[A-Za-z]{{2,8}}://(?:[{KANJI}ぁ-ー]{{1,30}}+\.)?|mailto:|(?i:www)\.){_PATH}
    | [A-Za-z0-9._%+-]{{1,64}}+\ ?(?:[@★☆●]|[(\[](?:at|アット)[)\]])\ ?{_HOST}[A-Za-z]{{2,24}}+
    | @[A-Za-z_][A-Za-z0-9_]++
    | {_HOST}[a-z]{{2,24}}+/(?<!\.js/){_PATH}
      # With a capital it is a name: Amazon.co.jp.
    | (?<![.-])(?:[a-z0-9-]{{1,63}}+\.){{1,8}}(?:{_ENDINGS}|html?|php|pdf|jpe?g|png|gif)(?![A-Za-z0-9])
    )""",
    re.VERBOSE,
)
_DOMAIN = re.compile(r"\.[A-Za-z]{2}")

_STAMP = re.compile(r"[0-2]?[0-9]:[0-5][0-9](?:有料|会員限定)(?![^#\n])")

_PICTURE = "(?:写真|画像|映像|動画|イラスト|図版?|グラフィック)"
_ROLE = (
    f"(?:{_PICTURE}(?:提供|協力|撮影)?|撮影|提供|出典|出所|作画|取材|構成|文責?|聞き手|記事執筆"
    "|(?i:photos?|images?|credit|text))"
)
_NAME = r"[^\n。、()\[\]【】<>「」]"
_AGENCY = "(?:共同|時事|ロイター|AP|AFP|EPA|UPI|聯合|新華社|ゲッティ|アフロ|PIXTA|iStock|Getty\\ ?Images)(?:通信)?"
_INSIDE = r"[^\n。()\[\]【】<>]"
# (撮影・樋渡誠司), (4日、青羽市提供), (資料写真), (ロイター=共同)
_CREDIT_IN_BRACKETS = re.compile(
    rf"""[(\[【<〈](?:
      (?:{_INSIDE}{{0,60}}[、,/=\ ])?{_ROLE}(?:[・:/=]|\ by\ |\ (?={_NAME}{{2,12}}[)\]】>〉])){_INSIDE}{{1,60}}+
    | {_INSIDE}{{0,60}}(?:撮影|(?<!情報)提供(?:写真|画像)?|(?:資料|イメージ){_PICTURE})
    | {_PICTURE}(?:は{_INSIDE}{{1,40}}+|[左右上下中央]{{0,2}})
    | (?:{_NAME}{{1,20}}[=/])?{_AGENCY}(?:[=/]{_NAME}{{1,20}}+)?
    )[)\]】>〉]""",
    re.VERBOSE,
)
_LINE_END = rf"(?![^\n{MASK}])"
_CREDIT = re.compile(
    rf"""(?<=[\n。)\ {MASK}※▲△=/])(?:{_ROLE}・){{0,2}}{_ROLE}(?:\ ?[:/=]|\ by\ )
      [^\n。がをにで{MASK}]{{1,40}}+{_LINE_END}
    | (?<![^\n。){MASK}=])撮影・[^\n。、{MASK}]{{1,30}}+{_LINE_END}
    | (?:©|(?<![a-zA-Z])\([cC]\)|Copyright\ |(?i:presented|sponsored)\ by\ )
      [^\n。{MASK}]{{1,80}}+{_LINE_END}
    | ={_NAME}{{0,30}}(?:、{_NAME}{{0,30}}){{0,3}}(?<![をが])(?:撮影|提供){_LINE_END}
    | (?<=[\n{MASK}])[^\n。、ぁ-ゖ{MASK}]{{2,20}}(?<!情報)(?:撮影|提供){_LINE_END}
    | (?:この)?{_PICTURE}(?:はすべて|は全て|はいずれも|は)イメージ(?:{_PICTURE})?(?:です)?(?![ぁ-ー{KANJI}])
    | (?:この)?{_PICTURE}[はと](?:本文|記事)[^\n。]{{0,8}}関係(?:あり|ござい)ません
    | (?<![^\n※{MASK}])(?:イメージ|資料){_PICTURE}(?![ぁ-ー{KANJI}])""",
    re.VERBOSE,
)
# Where this finds nothing, neither would the above, which is ten times slower.
_CREDIT_HINT = re.compile(
    r"""[:/=©Cb撮供メ資係(](?:
      (?<=[:/])(?<![0-9].) | (?<==)(?=[^\n。]{0,130}+(?![^\n]))
    | (?<=©) | (?<=\()[cC]\) | (?<=C)opyright | (?<=\ b)y\ | (?<=撮)影(?![^・\n])
    | (?<=提供)(?![^\n])
    | (?<=はイメ) | (?<=イメ)ージ[写画映動図イ] | (?<=資)料[写画映動図] | (?<=関係)[あご]
    )""",
    re.VERBOSE,
)


def _markup(normal: str) -> list[Edit]:
    """Mask shortcodes of any name, with their attributes, and leave the prose between them."""
    closed = {None, *_CLOSING.findall(normal)}
    return [(*match.span(), MASK) for match in _MARKUP.finditer(normal) if match["paired"] in closed]


def _addresses(normal: str) -> list[Edit]:
    """Mask web and mail addresses, and @handles."""
    return replacing(_ADDRESS, MASK, normal) if "@" in normal or "://" in normal or _DOMAIN.search(normal) else []


def _stamps(normal: str) -> list[Edit]:
    """Mask the time and the badge that a scraped headline ends with: 8:00有料#社会."""
    return replacing(_STAMP, MASK, normal)


def _credits_in_brackets(normal: str) -> list[Edit]:
    return replacing(_CREDIT_IN_BRACKETS, MASK, normal)


def _credits(normal: str) -> list[Edit]:
    """Mask who took a picture or wrote the piece, and stock wording such as 写真はイメージ."""
    return replacing(_CREDIT, MASK, normal) if _CREDIT_HINT.search(normal) else []


MASKS = (
    Rule(_markup, "[{<"),
    Rule(_addresses, "@.:"),
    Rule(_stamps, ":"),
    Rule(_credits_in_brackets, "([【<〈"),
    Rule(_credits, ":/=©Cb撮供メ資係("),
)
