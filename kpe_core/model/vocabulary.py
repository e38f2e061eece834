"""From hashed words and phrases to rows of a table."""

from kpe_core.arrays import Ids, Ints


def rows_of(ids: Ids, vocabulary: Ids) -> Ints:
    """Each id's place in an ascending, non-empty vocabulary, counted from 1. Row 0 stands for all unknown ids."""
    after = vocabulary.searchsorted(ids, "right")
    rows: Ints = after * (vocabulary[after - 1] == ids)
    return rows
