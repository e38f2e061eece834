"""The register of tags: which spellings are one tag, and what it is called."""

from collections.abc import Iterable

from msgspec.structs import replace

from kpe_core.linking.storage.rows import TAGS, Pick, Tag, tag_index
from kpe_core.linking.updating.parts import Parts
from kpe_core.tagging.identity import Identity, tag_id

_EVERY = 1 << 30


class Tags:
    """Owns the tags' rows. A tag's spellings are counts of what the articles' picks say, so none outlasts its text."""

    def __init__(self, parts: Parts) -> None:
        self._state, self._orders, self._publisher = parts.state, parts.orders, parts.publisher
        self._before: dict[str, Tag] = {}
        self.outdated: list[str] = []
        """Articles whose tags must be looked up again, as after a merge."""

    def find(self, id_: str | None) -> Tag | None:
        """The tag that this id now stands for, after any merges."""
        tag = self._state.get(TAGS, id_) if id_ else None
        while tag and tag.merged_into:
            tag = self._state.need(TAGS, tag.merged_into)
        return tag

    def prefetch(self, identities: Iterable[Identity]) -> None:
        self._state.prefetch(TAGS, {tag_id(key) for each in identities for key in (*each.keys, *each.hints)})

    def look_up(self, identity: Identity) -> str:
        """The id that an identity has now, or would get. Nothing is changed."""
        ids = self._ids(identity)
        return next((tag.id for tag in map(self.find, ids) if tag), ids[0])

    def register(self, identity: Identity) -> str:
        """Give an identity's tag, and learn its keys. Tags that share a key are one; a short form never joins two."""
        state, (first, *others) = self._state, self._ids(identity)
        if not (tag := self.find(first)):
            state.put(TAGS, first, tag := Tag(first, short=identity.is_short))
        if identity.is_short:
            return tag.id
        if tag.short:
            state.put(TAGS, tag.id, tag := replace(tag, short=False))
        for id_, is_hint in (*((id_, False) for id_ in others), *((tag_id(hint), True) for hint in identity.hints)):
            if not (other := self.find(id_)):
                state.put(TAGS, id_, Tag(id_, merged_into=tag.id))
            elif other.id == tag.id:
                continue
            elif other.short or not is_hint:
                gone, kept = sorted((other, tag), key=self._weight)
                self.merge(gone.id, kept.id)
                tag = state.need(TAGS, kept.id)
            elif not (row := state.need(TAGS, id_)).ambiguous:
                state.put(TAGS, id_, replace(row, ambiguous=True))
        return tag.id

    def merge(self, gone_id: str, kept_id: str) -> list[str]:
        """Gives the articles that carry the tag that is gone."""
        gone, kept = self.touch(gone_id), self.touch(kept_id)
        self._state.put(TAGS, kept_id, replace(kept, short=kept.short and gone.short))
        self.redirect(gone_id, kept_id)
        self.outdated += (carriers := self.carriers(gone_id) if gone.kinds else [])
        return carriers

    def redirect(self, id_: str, merged_into: str | None) -> None:
        self._state.put(TAGS, id_, replace(self.touch(id_), merged_into=merged_into))

    def carriers(self, id_: str) -> list[str]:
        return self._state.newest(tag_index(id_), _EVERY)

    def count(self, picks: Iterable[Pick], articles: int) -> None:
        """Add what picks say of their tags, or with -1 take it away."""
        for pick in picks:
            if pick.tag_id:
                tag = self.touch(pick.tag_id)
                kinds, spellings = dict(tag.kinds), dict(tag.spellings)
                kinds[pick.kind] = kinds.get(pick.kind, 0) + articles
                if not kinds[pick.kind]:
                    del kinds[pick.kind]
                for place, name in enumerate(pick.names):
                    having, fullest = spellings.get(name, (0, 0))
                    spellings[name] = having + articles, fullest + (0 if place else articles)
                    if not having + articles:
                        del spellings[name]
                self._state.put(TAGS, tag.id, replace(tag, kinds=kinds, spellings=spellings))

    def touch(self, id_: str) -> Tag:
        """Have a tag described again at the end of the step."""
        tag = self._state.need(TAGS, id_)
        self._before.setdefault(id_, tag)
        return tag

    def describe(self) -> None:
        """Name the touched tags, and publish those that a reader would see changed."""
        touched, self._before = self._before, {}
        for id_, before in touched.items():
            tag = self._state.need(TAGS, id_)
            if (name := self._name(tag)) != tag.name:
                self._state.put(TAGS, id_, tag := replace(tag, name=name))
            if (name or tag.revision) and _gist(tag) != _gist(before):
                self._publisher.changed("tag", id_)

    def _name(self, tag: Tag) -> str:
        """The spelling that most articles give as their fullest. The present one counts double."""
        if tag.merged_into or not tag.spellings:
            return ""
        votes = {name: fullest * (2 if name == tag.name else 1) for name, (_, fullest) in tag.spellings.items()}
        return self._orders.name_of(tag.id) or max(votes, key=lambda name: (votes[name], name == tag.name, len(name)))

    def _ids(self, identity: Identity) -> list[str]:
        """A short form that several tags have is a tag of its own, as nothing says which of them is meant."""
        ids = list(map(tag_id, identity.keys))
        if identity.is_short and (row := self._state.get(TAGS, ids[0])) and row.ambiguous:
            return [tag_id(f"{identity.keys[0]}\nambiguous")]
        return ids

    def _weight(self, tag: Tag) -> tuple[bool, int, int]:
        """Of two tags that are one, the heavier keeps its id."""
        return bool(self._orders.name_of(tag.id)), sum(tag.kinds.values()), bool(tag.revision)


def _gist(tag: Tag) -> object:
    """All that its event says."""
    return tag.name, tag.merged_into, tag.kind, tag.name and tag.spellings.keys()
