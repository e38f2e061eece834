"""kpe's own method: the tags that an editor would publish, from one article alone."""

from collections.abc import Iterator
from typing import ClassVar

from kpe_core.analysis import Analyser
from kpe_core.events import Keyphrase
from kpe_core.methods.method import Context, Method
from kpe_core.tagging.choice import choose, keyphrase
from kpe_core.tagging.identity import tag_id
from kpe_core.text.tokens import Tokens


class Tags(Method, frozen=True):
    """Up to five tags, each with an id and a kind, and then other phrases."""

    takes_tagged: ClassVar[bool] = False
    takes_batches: ClassVar[bool] = True

    def keyphrases(self, context: Context, tokens: Tokens, most: int, keep_nested: bool) -> Iterator[list[Keyphrase]]:
        """Of each article. It chooses its own, so it has no use for a ranker."""
        for document in Analyser(context.model, context.words).from_tokens(tokens):
            choices = choose(document, None, context.words.block, most, keep_nested)
            yield [keyphrase(document, own, tag_id(own.identity.keys[0]) if own.identity else None) for own in choices]
