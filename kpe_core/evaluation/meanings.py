"""A line on each figure, for a reader of the report. docs/evaluating.md has the full definitions."""

from kpe_core.evaluation.comparison import SPEED
from kpe_core.evaluation.measures import DEPTHS, LARGE_STORY


def _at(depth: int) -> dict[str, str]:
    return {
        f"P@{depth}": f"Of the articles that share one of an article's top {depth}, how many are of its story.",
        f"R@{depth}": f"Of the other articles of its story, how many share one of an article's top {depth} phrases.",
        f"F@{depth}": f"P@{depth} and R@{depth} in one figure: high when a story, and only that story, shares phrases.",
        f"gold P@{depth}": f"Of an article's top {depth} phrases, how many are among its labels.",
        f"gold R@{depth}": f"Of an article's labels, how many are among its top {depth} phrases.",
        f"gold F1@{depth}": f"Gold P@{depth} and gold R@{depth} in one figure.",
    }


MEANINGS = {
    **{name: meaning for depth in DEPTHS for name, meaning in _at(depth).items()},
    "MAP@10": "How near the top of an article's related list the earlier articles of its story are.",
    SPEED: "Articles handled in a second of one core's time.",
    "F@5 large stories": f"F@5 over the stories of {LARGE_STORY} articles or more.",
    "F@5 among all": "F@5 with unlabelled articles counted against it, so that generic phrases lose.",
    "headline share": "How many of the top 5 phrases are in a headline of the story.",
    "whole share": "How many of the top 5 phrases are whole words, and not only pieces of compounds.",
    "hit@1": "How often the first earlier article in a related list is of the same story.",
    "list precision": "How many of the listed articles are of the same story.",
    "latest reached": "How many articles list the latest of their story.",
    "B-cubed F": "How well the stories that were found agree with the labelled ones.",
    "keyphrase events per article": "How often an article's phrases are published. Here, lower is better.",
}
