"""Sample articles for `kpe demo`, `kpe evaluate` and the tests.

They are fiction: every place, firm, person and event is invented. `story` and `keyphrases` are model-labelled.
"""

from pathlib import Path

PATH = Path(__file__).with_name("articles.jsonl")
