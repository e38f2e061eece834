// Each view loads its data, and renders it as a title and the content of <main>.

import { ApiError, get } from "./api.js";
import { PAGE, chip, chips, h, headline, highlighted, notice, pager, route, time, timeline, titleOf } from "./parts.js";

const texts = (phrases) => phrases.map((phrase) => phrase.text);
const storyLink = (id, label) => h("a.more", { href: route("story", { id }) }, label);

function storyCard({ story_id, size, keyphrases, latest }) {
  return h(
    size > 1 ? "li.card.running" : "li.card",
    {},
    h(
      "p.meta",
      {},
      h("span.count", {}, `${size.toLocaleString("ja")}本`),
      time(latest.published_at),
      size > 1 && storyLink(story_id, "経緯を見る →"),
    ),
    h("h2", {}, headline(latest)),
    chips(texts(keyphrases.slice(0, 5))),
  );
}

export const stories = {
  load: (query) => get("stories", { ...query, limit: PAGE }),
  render({ stories, next_offset }, query) {
    const size = query.min_size ?? "1";
    const tab = (min_size, label) =>
      h("a", { href: route("stories", { min_size }), "aria-current": size === min_size && "true" }, label);
    const nothing =
      size === "1" && !Number(query.offset)
        ? notice("まだ記事がありません", ["記事を送ると、ここに自動で並びます：", h("code", {}, "kpe publish FILE")])
        : notice("該当するストーリーはありません", "同じ出来事の記事が届くと、ひとつのストーリーにまとまります。");
    return [
      "ストーリー",
      h(
        "div.heading",
        {},
        h(
          "div",
          {},
          h("h1", {}, "ストーリー"),
          h("p.lead", {}, "同じ出来事の記事をまとめ、新しい順に自動で更新します。"),
        ),
        h("nav.tabs", { "aria-label": "絞り込み" }, tab("1", "すべて"), tab("2", "2本以上")),
      ),
      stories.length ? h("ol.cards", {}, stories.map(storyCard)) : nothing,
      pager("stories", query, next_offset),
    ];
  },
};

export const story = {
  async load(query) {
    let found = await get("story", { ...query, limit: PAGE });
    while (found.merged_into) found = await get("story", { id: found.merged_into, limit: PAGE });
    if (!found.size) throw new ApiError({ error: "not_found" });
    return found;
  },
  render({ story_id, size, keyphrases, articles, next_offset, latest_article_id }, query) {
    const name = texts(keyphrases.slice(0, 3)).join("／") || "ストーリー";
    const newest = (article) => article.article_id === latest_article_id && h("span.count", {}, "最新");
    return [
      name,
      h("p.kicker", {}, `ストーリー・記事${size.toLocaleString("ja")}本`),
      h("h1", {}, name),
      chips(texts(keyphrases)),
      timeline(articles, newest),
      pager("story", story_id === query.id ? query : { id: story_id }, next_offset),
    ];
  },
};

export const phrase = {
  load: (query) => get("phrase", { ...query, limit: PAGE }),
  render: ({ articles, next_offset }, query) => [
    query.q,
    h("p.kicker", {}, "このキーフレーズを持つ記事"),
    h("h1", {}, query.q),
    articles.length
      ? timeline(articles, (article) => storyLink(article.story_id, "経緯を見る →"))
      : notice(
          "記事が見つかりません",
          "キーフレーズ全体が一致する記事を探します。全角と半角、大文字と小文字は区別しません。",
        ),
    pager("phrase", query, next_offset),
  ],
};

const RELATIONS = { later: "その後の記事", earlier: "これまでの記事", duplicate: "同じ内容の記事" };

function relatedLists(related, keyphrases) {
  const spelling = new Map(keyphrases.map(({ key, text }) => [key, text]));
  const row = (item) =>
    h(
      "li",
      {},
      h("p.meta", {}, time(item.published_at), !item.same_story && h("span.aside", {}, "別のストーリー")),
      headline(item),
      item.shared.length > 0 &&
        h("p.lead", {}, `共通：${item.shared.map((key) => spelling.get(key) ?? key).join("、")}`),
    );
  if (!related.length)
    return h("section", {}, h("h2", {}, "関連記事"), h("p.lead", {}, "関連する記事はまだありません。"));
  return Object.entries(RELATIONS).map(([relation, label]) => {
    const items = related.filter((item) => item.relation === relation);
    return (
      items.length > 0 &&
      h("section", { "data-relation": relation }, h("h2", {}, label), h("ol.related", {}, items.map(row)))
    );
  });
}

/** Only a web address becomes a link: `javascript:` would be script. */
const original = (url) =>
  /^https?:\/\//i.test(url ?? "") && h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "元の記事 ↗");

export const article = {
  load: (query) => Promise.all([get("article", query), get("related", query)]),
  render([article, { related }]) {
    const { title, body, keyphrases } = article;
    const scored = ({ text, score }) =>
      h("li", {}, chip(text), h("meter", { value: score, title: score.toFixed(2), "aria-label": "スコア" }));
    const text = h(
      "article",
      {},
      h("h1", {}, title.trim() ? highlighted(title, "title", keyphrases) : titleOf(article)),
      h(
        "p.meta",
        {},
        time(article.published_at),
        article.source && h("span", {}, article.source),
        original(article.url),
        storyLink(article.story_id, "経緯を見る →"),
      ),
      h("div.body", {}, highlighted(body, "body", keyphrases)),
      h("h2", {}, "キーフレーズ"),
      keyphrases.length ? h("ol.scores", {}, keyphrases.map(scored)) : h("p.lead", {}, "キーフレーズはありません。"),
    );
    return [titleOf(article), h("div.columns", {}, text, h("aside", {}, relatedLists(related, keyphrases)))];
  },
};
