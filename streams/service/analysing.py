"""The first stage: each input record becomes documents in the log, a dead letter, or some of both."""

from collections.abc import Sequence
from datetime import UTC, datetime

from streams.service.analyser_process import Analysed, AnalyserProcess
from streams.service.dead_letters import DeadLetter, Refused
from streams.service.kafka import Message, Sender
from streams.service.metrics import Metrics
from streams.service.timestamps import with_times
from streams.settings import Cluster

_OVERSIZED = "the analysed article is over the log topic's max.message.bytes"


class Analysing:
    """Calls block, and come from one thread."""

    def __init__(self, cluster: Cluster, analyser: AnalyserProcess, metrics: Metrics) -> None:
        self._cluster, self.analyser, self._metrics = cluster, analyser, metrics
        self._sender: Sender | None = Sender(cluster)  # Now, as it takes half a second to get its id.
        self.written = 0
        """The log's offset after the last document that this wrote."""

    def handle(self, records: Sequence[Message]) -> None:
        """Return once Kafka has confirmed something for every article of every record."""
        with self._metrics.timing("analyse"):
            results = self.analyser.analyse(with_times(records, datetime.now(UTC)))
        # Kept only if all goes well: one that has failed may be broken for good.
        sender, self._sender = self._sender or Sender(self._cluster), None

        offsets = sender.offer([each.message for own in results for each in own if isinstance(each, Analysed)])
        fitted = (offset is not None for offset in offsets)
        letters = []
        for record, own in zip(records, results, strict=True):
            refused = [
                each if isinstance(each, Refused) else Refused("too_large", _OVERSIZED, each.article_id)
                for each in own
                if isinstance(each, Refused) or not next(fitted)
            ]
            if refused:
                letters.append(DeadLetter.of_articles(record, refused))
        if letters:
            offered = zip(letters, sender.offer([letter.to_message(self._cluster) for letter in letters]), strict=True)
            sender.send([letter.without_bytes().to_message(self._cluster) for letter, at in offered if at is None])
        self._sender = sender
        self.written = max((offset + 1 for offset in offsets if offset is not None), default=self.written)

        self._metrics.finished("analyse", len(records))
        for letter in (each for whole in letters for each in whole.by_article()):
            letter.log()
            self._metrics.refused(letter.reason)

    def close(self) -> None:
        self._sender = None
        self.analyser.close()
