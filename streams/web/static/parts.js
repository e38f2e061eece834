// What the views are built of. Strings only ever become text nodes, so no article can be markup.

/** `h("a.chip", {href}, ...children)`. Children that are empty or false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) if (value !== false) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const route = (view, query) => `#/${view}?${new URLSearchParams(query)}`;

export const titleOf = (article) => article.title.trim() || "（見出しなし）";

export const headline = (article) =>
  h("a.headline", { href: route("article", { id: article.article_id }) }, titleOf(article));

const JAPAN = { timeZone: "Asia/Tokyo" };
export const DAY = new Intl.DateTimeFormat("ja", {
  ...JAPAN,
  year: "numeric",
  month: "long",
  day: "numeric",
  weekday: "short",
});
export const CLOCK = new Intl.DateTimeFormat("ja", { ...JAPAN, timeStyle: "short" });
const MOMENT = new Intl.DateTimeFormat("ja", { ...JAPAN, dateStyle: "long", timeStyle: "short" });

export const time = (iso, format = MOMENT) => h("time", { datetime: iso }, format.format(new Date(iso)));

export const chip = (text) => h("a.chip", { href: route("phrase", { q: text }) }, text);

export const chips = (texts) => texts.length > 0 && h("p.chips", {}, texts.map(chip));

export const notice = (heading, ...lines) =>
  h(
    "div.notice",
    { role: "status" },
    h("h2", {}, heading),
    lines.map((line) => h("p", {}, line)),
  );

/** A field's text with its keyphrases marked. Spans count code points, which a string's indexes do not. */
export function highlighted(text, field, keyphrases) {
  const characters = [...text];
  const taken = new Uint8Array(characters.length);
  const marks = [];
  for (const { spans } of keyphrases) {
    for (const { start, end } of spans.filter((span) => span.field === field)) {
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

/** Articles, newest first, under their days. */
export function timeline(articles, extra = () => null) {
  const days = new Map();
  for (const article of articles) {
    const day = DAY.format(new Date(article.published_at));
    days.set(day, [...(days.get(day) ?? []), article]);
  }
  const row = (article) =>
    h("li", {}, time(article.published_at, CLOCK), h("div", {}, headline(article), extra(article)));
  return h(
    "div.timeline",
    {},
    [...days].map(([day, rows]) => h("section", {}, h("h2", {}, day), h("ol", {}, rows.map(row)))),
  );
}

export const PAGE = 20;

export function pager(view, query, nextOffset) {
  const offset = Number(query.offset ?? 0);
  const link = (to, rel, label) => h("a", { href: route(view, { ...query, offset: to }), rel }, label);
  const newer = offset > 0 && link(Math.max(offset - PAGE, 0), "prev", "← 新しい方へ");
  const older = nextOffset && link(nextOffset, "next", "古い方へ →");
  return (newer || older) && h("nav.pager", { "aria-label": "ページ" }, newer, older);
}
