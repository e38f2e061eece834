// The links that were too doubtful to publish, one at a time, settled from the keyboard.

import { get, refresh, session } from "../api.js";
import { h } from "../dom.js";
import { link, undo, unlink } from "../orders.js";
import { heading, headline, marked, notice, storyLink, tagLinks, time } from "../parts.js";

const keyOf = (pair) => JSON.stringify([pair.article_id, pair.other_id]);

let queue = [];
let shown; // the pair on screen, which new arrivals must not push away
let passed = []; // the pairs that were skipped or settled, with their orders, so that the editor can go back
let isReady = false; // false from a key until the next pair is drawn, so that none is settled unseen

async function load() {
  const page = await get("review", shown ? { to: shown.article.published_at } : {});
  const done = new Set(passed.filter((pair) => !pair.orderId || pair === passed.at(-1)).map(keyOf));
  const links = page.links.filter((pair) => !done.has(keyOf(pair)));
  if (links.length || !shown) return { ...page, links };
  shown = undefined; // At the end, start again from the newest.
  passed = passed.filter((pair) => pair.orderId);
  return load();
}

function advance(pair, orderId) {
  passed.push({ ...pair, orderId });
  shown = queue[queue.findIndex((each) => keyOf(each) === keyOf(pair)) + 1] ?? shown;
  isReady = false;
  refresh();
}

async function settle(order) {
  const pair = shown;
  const orderId = isReady && pair && session.editor && (await order(pair.article_id, pair.other_id));
  if (orderId) advance(pair, orderId);
}

async function back() {
  const last = passed.at(-1);
  if (!last) return;
  if (last.orderId) await undo(last.orderId);
  shown = passed.pop();
  isReady = false;
  refresh();
}

const KEYS = {
  KeyY: () => settle(link),
  KeyN: () => settle(unlink),
  KeyJ: () => isReady && shown && advance(shown),
  KeyK: back,
};

function side(article, shared) {
  const title = headline(article);
  if (article.title.trim()) title.replaceChildren(...marked(article.title, shared));
  return h(
    "article",
    { "data-key": article.article_id },
    h("p.meta", {}, time(article.published_at), article.sections.join("・"), storyLink(article.story_id)),
    h("h2", {}, title),
    h("div.body", {}, marked(article.lead, shared)),
    tagLinks(article.tags),
  );
}

function evidence({ article, other, score, shared }) {
  const hours = Math.abs(new Date(article.published_at) - new Date(other.published_at)) / 3_600_000;
  const fact = (name, value) => h("span", {}, h("span.lead", {}, name), value);
  return h(
    "p.evidence",
    {},
    fact("共通の語句", shared.join("、") || "なし"),
    fact("間隔", hours < 48 ? `${Math.round(hours)}時間` : `${Math.round(hours / 24)}日`),
    fact("ストーリー", article.story_id === other.story_id ? "同じ" : "別"),
    fact("スコア", score.toFixed(2)),
  );
}

function buttons() {
  const button = (selector, code, label, disabled) =>
    h(selector, { onclick: KEYS[code], disabled }, label, h("kbd", {}, code.at(-1)));
  return h(
    "div.verdict",
    {},
    shown && button("button.primary", "KeyY", "関連あり", !session.editor),
    shown && button("button", "KeyN", "関連なし", !session.editor),
    shown && button("button", "KeyJ", "保留"),
    button("button", "KeyK", "戻る", !passed.length),
  );
}

export const review = {
  tab: "review",
  load,
  onkey: (event) => event.repeat || KEYS[event.code]?.(),
  render({ links, articles_waiting }) {
    queue = links;
    shown = queue.find((pair) => shown && keyOf(pair) === keyOf(shown)) ?? queue[0];
    isReady = true;
    const lead = `確信が持てず、公開していないリンクです。${articles_waiting.toLocaleString("ja")}本の記事が確認を待っています。`;
    return [
      "要確認",
      heading("要確認", lead),
      shown && !session.editor && h("p.warning", {}, "判定するには、編集者のトークンが必要です。"),
      shown
        ? [evidence(shown), h("div.sides", {}, side(shown.article, shown.shared), side(shown.other, shown.shared))]
        : notice("確認するリンクはありません", "判断の難しいリンクが見つかると、ここに届きます。"),
      buttons(),
    ];
  },
};
