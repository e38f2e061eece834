"""Which of WordPress's posts are articles. It keeps pages, menus, images and plug-ins' data as posts too."""

import re

from kpe_core.article import RefusedError
from kpe_core.reading.names import Fields

_NOT_ARTICLES = re.compile(
    "page|attachment|nav_menu_item|revision|custom_css|customize_changeset|oembed_cache|user_request|guest-author"
    "|(wp|wpcf7|acf|flamingo|elementor)[-_].*|mw-wp-form"
)
_ARTICLES = re.compile("(post|news|article|story|stories|column|topic|blog|feature|interview|report|opinion)s?")


def is_article(fields: Fields) -> bool:
    """False for a post that is no article. A site's own post type could be anything, so an unknown one is refused."""
    kind = fields.get("post_type")
    if not isinstance(kind, str) or _ARTICLES.fullmatch(kind):
        return True
    if _NOT_ARTICLES.fullmatch(kind):
        return False
    remedy = f"""if it is, use --map "post_type=post_type=='{kind[:20]}' && 'post' || post_type\""""
    raise RefusedError("unknown_post_type", f"the post_type {kind[:20]} may not be an article; {remedy}")
