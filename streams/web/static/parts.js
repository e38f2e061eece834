// What several views are built of.

import { h } from "./dom.js";

export function route(view, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return `#/${view}${given.size ? "?" : ""}${given}`;
}

export const go = (view, query) => void (location.hash = route(view, query));

export const titleOf = ({ title }) => title.trim() || "（見出しなし）";
export const count = (articles) => `${articles.toLocaleString("ja")}本`;

export const headline = (article) =>
  h("a.headline", { href: route("article", { id: article.article_id }) }, titleOf(article));

export const storyLink = (id, label = "経緯を見る →") => h("a.more", { href: route("story", { id }) }, label);

const inJapan = (options) => new Intl.DateTimeFormat("ja", { timeZone: "Asia/Tokyo", ...options });
const DAY = inJapan({ year: "numeric", month: "long", day: "numeric", weekday: "short" });
const CLOCK = inJapan({ timeStyle: "short" });
const MOMENT = inJapan({ dateStyle: "long", timeStyle: "short" });
export const SHORT = inJapan({ month: "numeric", day: "numeric", hour: "2-digit", minute: "2-digit" });

export const time = (iso, format = MOMENT) => h("time", { datetime: iso }, format.format(new Date(iso)));

export const KINDS = {
  person: "人物",
  organisation: "組織",
  place: "場所",
  event: "出来事",
  product: "製品・作品",
  concept: "事柄",
};

export const tagLink = ({ tag_id, name, kind }) =>
  h("a.chip", { href: route("tag", { id: tag_id }), title: KINDS[kind], "data-key": tag_id }, name);

export const tagLinks = (tags) => tags.length > 0 && h("p.chips", {}, tags.map(tagLink));

export const themeLinks = (themes) =>
  themes.map(({ theme_id, title }) => h("a", { href: route("theme", { id: theme_id }) }, `テーマ：${title}`));

export const heading = (title, lead, ...tools) =>
  h("div.heading", {}, h("div", {}, h("h1", {}, title), h("p.lead", {}, lead)), h("div.tools", {}, tools));

export const tabs = (...choices) =>
  h(
    "nav.tabs",
    {},
    choices.map(([label, href, current]) => h("a", { href, "aria-current": current && "true" }, label)),
  );

export const notice = (title, ...lines) =>
  h(
    "div.notice",
    { role: "status" },
    h("h2", {}, title),
    lines.filter(Boolean).map((line) => h("p", {}, line)),
  );

/** A field's text with its keyphrases marked. Spans count code points, which a string's indexes do not. */
export function highlighted(text, field, keyphrases) {
  const characters = [...text];
  const taken = new Uint8Array(characters.length);
  const marks = [];
  for (const { spans } of keyphrases) {
    for (const { start, end } of spans.filter((span) => span.field === field && span.end <= characters.length)) {
      if (taken.subarray(start, end).includes(1)) continue; // by a better phrase
      taken.fill(1, start, end);
      marks.push({ start, end });
    }
  }
  const slice = (start, end) => characters.slice(start, end).join("");
  const nodes = [];
  let done = 0;
  for (const { start, end } of marks.sort((a, b) => a.start - b.start)) {
    nodes.push(slice(done, start), h("mark", {}, slice(start, end)));
    done = end;
  }
  return [...nodes, slice(done)];
}

/** Text with every mention of these phrases marked. */
export function marked(text, phrases) {
  if (!phrases.length) return [text];
  const pieces = text.split(new RegExp(`(${phrases.map(RegExp.escape).join("|")})`, "i"));
  return pieces.map((piece, place) => (place % 2 ? h("mark", {}, piece) : piece));
}

/** Articles, newest first, under their days. `extra` gives what goes beside each, and `below` what goes under it. */
export function timeline(articles, extra, below = () => null) {
  const days = Map.groupBy(articles, (article) => DAY.format(new Date(article.published_at)));
  const row = (article) =>
    h(
      "li",
      { "data-key": article.article_id },
      time(article.published_at, CLOCK),
      h("div", {}, headline(article), h("span.extra", {}, extra(article)), below(article)),
    );
  const section = ([day, rows]) => h("section", { "data-key": day }, h("h2", {}, day), h("ol", {}, rows.map(row)));
  return h("div.timeline", {}, [...days].map(section));
}

/** A story, with its last few articles. `note` goes beside its size. */
export function storyCard({ story_id, title, size, tags, latest, articles }, note) {
  const line = (article) =>
    h("li", { "data-key": article.article_id }, time(article.published_at, SHORT), headline(article));
  const isLone = size === 1 && title === latest.title;
  return h(
    size > 1 ? "li.card.running" : "li.card",
    { "data-key": story_id },
    h("p.meta", {}, h("span.count", {}, count(size)), time(latest.published_at), note, storyLink(story_id)),
    h("h2", {}, isLone ? headline(latest) : h("a.headline", { href: route("story", { id: story_id }) }, title)),
    !isLone && h("ol.recent", {}, articles.map(line)),
    tagLinks(tags),
  );
}

export const storyCards = (stories, note = () => null) =>
  h(
    "ol.cards",
    {},
    stories.map((story) => storyCard(story, note(story))),
  );

export function pager(view, query, nextOffset, size = 20) {
  const offset = Number(query.offset ?? 0);
  const link = (to, rel, label) => h("a", { href: route(view, { ...query, offset: to }), rel, "data-key": rel }, label);
  const newer = offset > 0 && link(Math.max(offset - size, 0), "prev", "← 新しい方へ");
  const older = nextOffset && link(nextOffset, "next", "古い方へ →");
  return (newer || older) && h("nav.pager", { "aria-label": "ページ" }, newer, older);
}

/** Starts a list at a day in the past. */
export function dateJump(view, query) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(view, { ...query, to: event.target.to.value, offset: 0 });
  };
  return h(
    "form.jump",
    { onsubmit },
    h("input", { type: "date", name: "to", value: query.to, max: "9999-12-31", "aria-label": "この日まで" }),
    h("button", {}, "この日へ"),
    query.to && h("a.more", { href: route(view, { ...query, to: "", offset: 0 }) }, "最新へ"),
  );
}
