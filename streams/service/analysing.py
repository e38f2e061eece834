"""The first stage: each input record becomes a document in the log, or a dead letter."""

from collections.abc import Sequence

from kpe_core.article import RefusedError
from kpe_core.reading.record import record_id
from streams.service.analyser_process import AnalyserProcess
from streams.service.dead_letters import DeadLetter
from streams.service.kafka import Message, Sender
from streams.service.metrics import Metrics
from streams.settings import Cluster

_OVERSIZED = RefusedError("too_large", "the analysed article is over the log topic's max.message.bytes")


class Analysing:
    """Calls block, and come from one thread."""

    def __init__(self, cluster: Cluster, analyser: AnalyserProcess, metrics: Metrics) -> None:
        self._cluster, self._analyser, self._metrics = cluster, analyser, metrics
        self._sender: Sender | None = Sender(cluster)  # Now, as it takes half a second to get its id.

    def handle(self, records: Sequence[Message]) -> None:
        """Return once Kafka has confirmed something for every record."""
        with self._metrics.timing("analyse"):
            results = self._analyser.analyse(records)
        # Kept only if all goes well: one that has failed may be broken for good.
        sender, self._sender = self._sender or Sender(self._cluster), None

        offsets = iter(sender.offer([result for result in results if isinstance(result, Message)]))
        letters = [
            DeadLetter.of(record, result if isinstance(result, RefusedError) else _OVERSIZED, record_id(record.value))
            for record, result in zip(records, results, strict=True)
            if isinstance(result, RefusedError) or next(offsets) is None
        ]
        if letters:
            offered = zip(letters, sender.offer([letter.to_message(self._cluster) for letter in letters]), strict=True)
            sender.send([letter.without_bytes().to_message(self._cluster) for letter, at in offered if at is None])
        self._sender = sender

        self._metrics.finished("analyse", len(records))
        for letter in letters:
            letter.log()
            self._metrics.refused(letter.reason)

    def close(self) -> None:
        self._sender = None
        self._analyser.close()
