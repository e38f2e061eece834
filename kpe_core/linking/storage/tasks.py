"""The queue of work that no input prompts. Ticks work it off a little at a time, so no step takes long."""

from collections.abc import Iterable, Iterator
from itertools import islice

from kpe_core.linking.storage.rows import TASKS, Task
from kpe_core.linking.storage.state import State


class Tasks:
    """First in, first out. A task that is already waiting is not added again."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._waiting = dict.fromkeys(sorted(state.scan(TASKS), key=_key))

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Task]:
        return iter(self._waiting)

    def add(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if task not in self._waiting:
                self._waiting[task] = None
                self._state.put(TASKS, _key(task), task)

    def take(self, most: int) -> list[Task]:
        taken = list(islice(self._waiting, most))
        for task in taken:
            del self._waiting[task]
            self._state.put(TASKS, _key(task), None)
        return taken


def _key(task: Task) -> str:
    return f"{task.id} {task.kind}"
