// Search by words, dates, section and source.

import { get } from "../api.js";
import { h } from "../dom.js";
import { go, marked, notice, pager, route, storyLink, tagLinks, themeLinks, timeline } from "../parts.js";

function filters(query, articles) {
  const onsubmit = (event) => {
    event.preventDefault();
    go("search", { q: query.q, ...Object.fromEntries(new FormData(event.target)) });
  };
  const field = (label, name, attributes) =>
    h("label", {}, label, h("input", { name, value: query[name], autocomplete: "off", ...attributes }));
  const suggestions = (id, values) =>
    h(
      "datalist",
      { id },
      [...new Set(values)].filter(Boolean).map((value) => h("option", { value })),
    );
  const isNarrowed = ["from", "to", "section", "source"].some((name) => query[name]);
  return h(
    "details.filters",
    { open: isNarrowed },
    h("summary", {}, "期間・ジャンル・配信元で絞り込む"),
    h(
      "form",
      { onsubmit },
      field("開始日", "from", { type: "date", max: "9999-12-31" }),
      field("終了日", "to", { type: "date", max: "9999-12-31" }),
      field("ジャンル", "section", { list: "sections" }),
      field("配信元", "source", { list: "sources" }),
      h("button", {}, "絞り込む"),
      isNarrowed && query.q && h("a.more", { href: route("search", { q: query.q }) }, "解除"),
    ),
    suggestions(
      "sections",
      articles.flatMap((article) => article.sections),
    ),
    suggestions(
      "sources",
      articles.map((article) => article.source),
    ),
  );
}

export const search = {
  refreshMs: 3000,
  load: (query) => get("search", query),
  render({ articles, tags, themes, excerpts, complete, next_offset }, query) {
    const title = query.q ?? "すべての記事";
    const extra = ({ sections, source, story_id }) => [
      h("span.lead", {}, [...sections, source].filter(Boolean).join("・")),
      storyLink(story_id),
    ];
    const words = title.split(/\s+/).filter(Boolean);
    const excerpt = ({ article_id: id }) =>
      Object.hasOwn(excerpts, id) && h("p.lead", {}, "…", marked(excerpts[id], words), "…");
    return [
      title,
      h("p.kicker", {}, "検索"),
      h("h1", {}, title),
      tagLinks(tags),
      h("p.meta", {}, themeLinks(themes.slice(0, 3))),
      filters(query, articles),
      !complete && h("p.warning", {}, "索引を作っています。まだ見つからない記事があります。"),
      articles.length
        ? timeline(articles, extra, excerpt)
        : notice("記事が見つかりません", "すべての語句を含む記事を探します。古い記事は、見出しとタグだけが対象です。"),
      pager("search", query, next_offset),
    ];
  },
};
