// The list of stories, and one story's timeline.

import { ApiError, get } from "../api.js";
import * as choices from "../choices.js";
import { h } from "../dom.js";
import { action, askMerge, askMove, askRename, moveOut } from "../orders.js";
import { count, dateJump, heading, notice, pager, route, storyCards, tabs } from "../parts.js";
import { tagLinks, themeLinks, timeline } from "../parts.js";

/** Load a story, theme or tag, or the one that it has been merged into. */
export async function followMerges(name, query) {
  let found = await get(name, query);
  while (found.merged_into) found = await get(name, { id: found.merged_into });
  if (!(found.size ?? found.name)) throw new ApiError({ error: "not_found" });
  return found;
}

export const stories = {
  tab: "stories",
  load: (query) => get("stories", query),
  render({ stories, next_offset }, query) {
    const size = query.min_size ?? "1";
    const tab = (min_size, label) => [label, route("stories", { min_size, to: query.to }), size === min_size];
    const nothing =
      size === "1" && !Number(query.offset) && !query.to
        ? notice("まだ記事がありません", ["記事を送ると、ここに自動で並びます：", h("code", {}, "kpe publish FILE")])
        : notice("該当するストーリーはありません", "同じ出来事の記事が届くと、ひとつのストーリーにまとまります。");
    return [
      "ストーリー",
      heading(
        "ストーリー",
        "同じ出来事の記事をまとめ、新しい順に自動で更新します。",
        dateJump("stories", query),
        tabs(tab("1", "すべて"), tab("2", "2本以上")),
      ),
      stories.length ? storyCards(stories) : nothing,
      pager("stories", query, next_offset),
    ];
  },
};

export const story = {
  tab: "stories",
  load: (query) => followMerges("story", { limit: 100, ...query }),
  render({ story_id: id, title, size, tags, themes, articles, next_offset, latest_article_id }, asked) {
    const query = id === asked.id ? asked : { id };
    const isPart = articles.length < size;
    const extra = (article) => [
      size > 1 && article.article_id === latest_article_id && h("span.count", {}, "最新"),
      action("移す", () => askMove(article, tags)),
      size > 1 && action("分ける", () => moveOut(article.article_id)),
    ];
    return [
      title,
      h("p.kicker", {}, `ストーリー・記事${count(size)}`, isPart && `（うち${count(articles.length)}を表示）`),
      h("h1", {}, title),
      h("p.meta", {}, themeLinks(themes)),
      tagLinks(tags),
      h(
        "div.tools",
        {},
        action("名前を変更", () => askRename(id, title)),
        action("別のストーリーに統合", () => askMerge(id, title, choices.stories(id, { title, tags }))),
        isPart && dateJump("story", query),
      ),
      timeline(articles, extra),
      pager("story", query, next_offset, 100),
    ];
  },
};
