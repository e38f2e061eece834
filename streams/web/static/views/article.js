// An article, with everything that kpe has published about it, and the means to correct each.

import { get } from "../api.js";
import { h } from "../dom.js";
import { action, askBlock, askLink, askMove, askTag, link, moveOut, tag, unlink, untag } from "../orders.js";
import { count, highlighted, route, tagLink, themeLinks, time, titleOf } from "../parts.js";
import { relatedLists } from "../related.js";

/** Only a web address becomes a link: `javascript:` would be script. */
const original = (url) =>
  /^https?:\/\//i.test(url ?? "") && h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "元の記事 ↗");

function tagList({ article_id, tags }) {
  const item = (each) =>
    h(
      "span.pair",
      { "data-key": each.tag_id },
      tagLink(each),
      action("×", () => untag(article_id, each.name), `タグ「${each.name}」を外す`),
    );
  return h(
    "p.chips.tags",
    {},
    tags.length ? tags.map(item) : h("span.lead", {}, "タグはありません。"),
    action("＋ タグ", () => askTag(article_id)),
  );
}

function otherPhrases({ article_id, keyphrases }) {
  const item = ({ text, key }) =>
    h(
      "span.pair.plain",
      { "data-key": key },
      h("a.chip", { href: route("search", { q: key }) }, text),
      action("＋", () => tag(article_id, text), `「${text}」をタグにする`),
    );
  const others = keyphrases.filter((phrase) => !phrase.tag_id);
  return [
    h("h2.rule", {}, "そのほかのキーフレーズ"),
    h(
      "p.chips.phrases",
      {},
      others.length ? others.map(item) : h("span.lead", {}, "ありません。"),
      action("語句を禁止", () => askBlock(String(getSelection()).trim())),
    ),
  ];
}

function text(article) {
  const { title, body, keyphrases, sections, source } = article;
  const marked = article.tags.length ? keyphrases.filter((phrase) => phrase.tag_id) : keyphrases;
  return h(
    "article",
    {},
    h("h1", {}, title.trim() ? highlighted(title, "title", marked) : titleOf(article)),
    h(
      "p.meta",
      {},
      time(article.published_at),
      sections.map((section) => h("a", { href: route("search", { section }) }, section)),
      source && h("a", { href: route("search", { source }) }, source),
      original(article.url),
    ),
    tagList(article),
    article.archived
      ? h("p.warning", {}, "アーカイブの記事です。本文は保存していません。")
      : h("div.body", {}, highlighted(body, "body", marked)),
    otherPhrases(article),
  );
}

function storyBox(article) {
  const { story, story_id, themes } = article;
  return h(
    "section.story",
    { "data-key": "story" },
    h("h2", {}, `ストーリー・${count(story.size)}`),
    h("a.headline", { href: route("story", { id: story_id }) }, story.title),
    h("p.meta", {}, themeLinks(themes)),
    h(
      "div.tools",
      {},
      action("別のストーリーへ移す", () => askMove(article, article.tags)),
      story.size > 1 && action("この記事を分ける", () => moveOut(article.article_id)),
    ),
  );
}

export const article = {
  tab: "stories",
  load: (query) => Promise.all([get("article", query), get("related", query)]),
  render([article, { related }]) {
    const id = article.article_id;
    const isPinned = (item) => item.score === 1 && item.relation !== "duplicate";
    const actions = (item) =>
      h(
        "span.actions",
        {},
        isPinned(item) ? h("span.aside", {}, "固定中") : action("固定", () => link(id, item.article_id)),
        action("外す", () => unlink(id, item.article_id)),
      );
    const side = h(
      "aside",
      {},
      article.story && storyBox(article),
      relatedLists(related, article.spellings, actions),
      action("＋ 関連記事", () => askLink(article)),
    );
    return [titleOf(article), h("div.columns", {}, text(article), side)];
  },
};
