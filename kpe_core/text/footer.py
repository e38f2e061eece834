"""Where an article's prose ends, and its footer of links, credits and advertisements begins."""

_BULLETS = tuple("・■●◆▼▽★※")
_LEAST_PROSE = 100  # characters; after less, the list is the article
_LEAST_LINES = 2
_LONGEST_LINE = 150


def footer_start(text: str) -> int:
    """The footer is the short lines after the last that has a sentence. With none, this is the text's length.

    The headlines in it are those of other articles, so they say nothing of this one.
    """
    start, lines = len(text), 0
    for line in reversed(text.splitlines(keepends=True)):
        if len(line) > _LONGEST_LINE or ("。" in line and not line.lstrip().startswith(_BULLETS)):
            return start if lines >= _LEAST_LINES and start >= _LEAST_PROSE else len(text)
        start, lines = start - len(line), lines + (not line.isspace())
    return len(text)
