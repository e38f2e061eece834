"""The mirror's tables, which docs/mirror.md describes."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, DateTime, Double, Integer, MetaData, String, Table, Text

FORMAT = 1
ID_LENGTH = 512
"""At four bytes a character, it still fits an index of PostgreSQL's."""


class Tables:
    """All of one feed's tables. The first column of each is the id of the subject whose event fills it."""

    def __init__(self, prefix: str) -> None:
        self.metadata = MetaData()

        def table(name: str, *columns: Column[Any]) -> Table:
            return Table(prefix + name, self.metadata, *columns)

        def subjects(name: str, id_name: str, *columns: Column[Any]) -> Table:
            return table(name, _key(id_name), _required("revision", BigInteger), *columns)

        def lists(name: str, id_name: str, *columns: Column[Any]) -> Table:
            return table(name, _key(id_name), _key("position", Integer), *columns)

        self.articles = subjects(
            "articles",
            "article_id",
            _required("title"),
            Column("url", Text),
            Column("source", Text),
            Column("published_at", DateTime(timezone=True), index=True),
            _reference("story_id", nullable=True),
            _required("model"),
        )
        self.article_tags = lists("article_tags", "article_id", _reference("tag_id"))
        self.article_themes = lists("article_themes", "article_id", _reference("theme_id"))
        self.article_sections = lists("article_sections", "article_id", _required("section"))
        self.article_keyphrases = lists(
            "article_keyphrases", "article_id", *_phrase(), _required("kind"), _required("spans")
        )
        self.links = lists(
            "links",
            "article_id",
            _required("related_id", String(ID_LENGTH)),
            _required("score", Double),
            _required("relation"),
            _required("same_story", Boolean),
            _required("shared"),
        )
        self.stories = subjects("stories", "story_id", *_group(), _required("article_ids"), *_merge())
        self.story_themes = lists("story_themes", "story_id", _reference("theme_id"))
        self.story_keyphrases = lists("story_keyphrases", "story_id", *_phrase(), Column("tag_id", String(ID_LENGTH)))
        self.themes = subjects("themes", "theme_id", *_group(), *_merge())
        self.tags = subjects("tags", "tag_id", _required("name"), _required("kind"), *_merge())
        self.tag_aliases = lists("tag_aliases", "tag_id", _required("alias"))

        self.revisions = table(
            "mirror_revisions", _key("topic", String(16)), _key("subject"), _required("revision", BigInteger)
        )
        self.positions = table(
            "mirror_positions",
            _key("topic", String(16)),
            _key("partition_number", Integer),
            _required("topic_id"),
            _required("next_offset", BigInteger),
        )
        self.mirror = table("mirror", _key("feed"), _required("format", Integer))

        self.of_topic = {
            "keyphrases": [
                self.articles,
                self.article_tags,
                self.article_themes,
                self.article_sections,
                self.article_keyphrases,
            ],
            "related": [self.links],
            "stories": [self.stories, self.story_themes, self.story_keyphrases],
            "themes": [self.themes],
            "tags": [self.tags, self.tag_aliases],
        }
        """The tables that each topic fills."""


def _key(name: str, kind: Any = None) -> Column[Any]:
    return Column(name, kind or String(ID_LENGTH), primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _reference(name: str, *, nullable: bool = False) -> Column[Any]:
    """An indexed id. It is no foreign key, as its subject's event may come later on another topic."""
    return Column(name, String(ID_LENGTH), nullable=nullable, index=True)


def _phrase() -> list[Column[Any]]:
    return [_required("phrase"), _required("phrase_key"), _required("score", Double)]


def _group() -> list[Column[Any]]:
    return [_required("title"), _required("size", Integer), Column("latest_article_id", String(ID_LENGTH))]


def _merge() -> list[Column[Any]]:
    return [_reference("merged_into", nullable=True), _reference("current_id")]
