"""Keeps `current_id`, the end of a chain of `merged_into`, so that a site needs no recursive query."""

from collections.abc import Collection

from sqlalchemy import Connection, Table, bindparam, select

from streams.mirror.statements import among


def follow_merges(connection: Connection, table: Table, written: Collection[str]) -> None:
    """Set `current_id` on rows that were just written or deleted, and on all that were merged into them."""
    id_, merged_into = table.columns[0], table.c.merged_into
    merged = select(id_, merged_into, table.c.current_id).where(merged_into.is_not(None))
    targets: dict[str, str] = {}
    stored: dict[str, str] = {}

    def walk(start: Collection[str], *, onwards: bool) -> None:
        seen, frontier = set(start), set(start)
        while frontier:
            conditions = among(id_ if onwards else merged_into, frontier)
            rows = [row for condition in conditions for row in connection.execute(merged.where(condition))]
            for source, target, current in rows:
                targets[source], stored[source] = target, current
            frontier = {target if onwards else source for source, target, _ in rows} - seen
            seen |= frontier

    walk(written, onwards=False)
    walk(written, onwards=True)
    ends = _ends(targets)
    if changed := [{"source": each, "end": ends[each]} for each in targets if ends[each] != stored[each]]:
        connection.execute(
            table.update().where(id_ == bindparam("source")).values(current_id=bindparam("end")), changed
        )


def _ends(targets: dict[str, str]) -> dict[str, str]:
    """Where each chain ends. A loop, as while a merge is being reversed, ends at its lowest id."""
    ends: dict[str, str] = {}
    for at in targets:
        path: dict[str, int] = {}
        while at in targets and at not in ends and at not in path:
            path[at], at = len(path), targets[at]
        ends |= dict.fromkeys(path, min(list(path)[path[at] :]) if at in path else ends.get(at, at))
    return ends
