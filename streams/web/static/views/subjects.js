// The pages of a tag and of a theme, and the list of themes.

import { get } from "../api.js";
import { chart } from "../chart.js";
import * as choices from "../choices.js";
import { h } from "../dom.js";
import { action, askBlock, askMerge, askRename, split, untag } from "../orders.js";
import { KINDS, count, dateJump, heading, headline, notice, pager, route, storyCards, time } from "../parts.js";
import { timeline } from "../parts.js";
import { followMerges } from "./stories.js";

export const tag = {
  load: (query) => followMerges("tag", query),
  render({ tag_id: id, name, kind, aliases, articles, stories, next_offset, chart: bars }, asked) {
    const query = id === asked.id ? asked : { id };
    const alias = (text) =>
      h(
        "span.chip.plain",
        { "data-key": text },
        text,
        action("分ける", () => split(id, text), `「${text}」を別のタグにする`),
      );
    const beside = stories.flatMap((story) => story.tags);
    const running = stories.filter((story) => story.size > 1);
    return [
      name,
      h("p.kicker", {}, `タグ・${KINDS[kind]}`),
      h("h1", {}, name),
      aliases.length > 0 && h("p.chips", {}, h("span.lead", {}, "別名"), aliases.map(alias)),
      h(
        "div.tools",
        {},
        action("名前を変更", () => askRename(id, name)),
        action("別のタグに統合", () => askMerge(id, name, choices.tags(id, name, beside))),
        action("禁止", () => askBlock(name)),
        dateJump("tag", query),
      ),
      chart(bars, "tag", query),
      h(
        "div.columns",
        {},
        h(
          "section",
          {},
          h("h2.rule", {}, "記事"),
          timeline(articles, (article) => action("タグを外す", () => untag(article.article_id, name))),
          pager("tag", query, next_offset),
        ),
        running.length > 0 && h("aside", {}, h("h2.rule", {}, "続報のあるストーリー"), storyCards(running)),
      ),
    ];
  },
};

export const theme = {
  tab: "themes",
  load: (query) => followMerges("theme", query),
  render({ theme_id: id, title, size, stories, next_offset, chart: bars }, asked) {
    const query = id === asked.id ? asked : { id };
    return [
      title,
      h("p.kicker", {}, `テーマ・記事${count(size)}`),
      h("h1", {}, title),
      h(
        "div.tools",
        {},
        action("名前を変更", () => askRename(id, title)),
        action("別のテーマに統合", () => askMerge(id, title, choices.themes(id))),
        dateJump("theme", query),
      ),
      chart(bars, "theme", query),
      storyCards(stories),
      pager("theme", query, next_offset),
    ];
  },
};

const themeCard = ({ theme_id, title, size, latest }) =>
  h(
    "li.card.running",
    { "data-key": theme_id },
    h("p.meta", {}, h("span.count", {}, count(size)), time(latest.published_at)),
    h("h2", {}, h("a.headline", { href: route("theme", { id: theme_id }) }, title)),
    h("ol.recent", {}, h("li", {}, headline(latest))),
  );

export const themes = {
  tab: "themes",
  load: (query) => get("themes", query),
  render: ({ themes, next_offset }, query) => [
    "テーマ",
    heading("テーマ", "長く続く話題ごとに、ストーリーを束ねています。", dateJump("themes", query)),
    themes.length
      ? h("ol.cards", {}, themes.map(themeCard))
      : notice("該当するテーマはありません", "同じ話題のストーリーが重なると、テーマができます。"),
    pager("themes", query, next_offset),
  ],
};
