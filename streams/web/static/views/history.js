// The orders that have been given, each of which can be undone.

import { get } from "../api.js";
import { h } from "../dom.js";
import { action, askBlock, undo } from "../orders.js";
import { heading, notice, pager, route, time } from "../parts.js";

const NOUNS = { story: "ストーリー", theme: "テーマ", tag: "タグ" };
const viewOf = (id) => (id.startsWith("s-") ? "story" : id.startsWith("t-") ? "theme" : "tag");

function sentence(order) {
  const names = new Map(Object.entries(order.names));
  const named = (id, view = viewOf(id)) =>
    names.has(id) ? h("a", { href: route(view, { id }) }, `「${names.get(id) || "見出しなし"}」`) : `（非公開：${id}）`;
  const article = (id = order.article_id) => named(id, "article");
  const quoted = (text) => (text === null ? "（非公開）" : `「${text}」`);
  return {
    tag: () => [article(), "にタグ", quoted(order.phrase), "を付けた"],
    untag: () => [article(), "からタグ", quoted(order.phrase), "を外した"],
    move: () => [article(), "を", order.story_id ? named(order.story_id) : "新しいストーリー", "へ移した"],
    merge: () => [named(order.into), "に、別の", NOUNS[viewOf(order.id)], "を統合した"],
    split: () => [named(order.id), "から", quoted(order.alias), "を分けた"],
    rename: () => [named(order.id), "の名前を", quoted(order.name), "にした"],
    link: () => [article(), "と", article(order.other_id), "を関連記事に固定した"],
    unlink: () => [article(), "と", article(order.other_id), "を関連記事にしないようにした"],
    block: () => [quoted(order.phrase), "を禁止した"],
    detach: () => [article(), "をどの記事ともつながらないようにした"],
  }[order.order]();
}

const row = (order) =>
  h(
    order.undone ? "li.card.undone" : "li.card",
    { "data-key": order.order_id },
    h(
      "p.meta",
      {},
      time(order.at),
      h("b", {}, order.editor),
      h(
        "span.actions",
        {},
        order.undone
          ? h("span.aside", {}, order.undone_by ? `${order.undone_by}が取り消し` : "取り消し済み")
          : action("取り消す", () => undo(order.order_id)),
      ),
    ),
    h("p.sentence", {}, sentence(order)),
  );

export const orders = {
  tab: "orders",
  load: (query) => get("orders", query),
  render: ({ orders, next_offset }, query) => [
    "履歴",
    heading(
      "履歴",
      "編集者の操作です。取り消すまで、続報や訂正が届いても守られます。",
      action("語句を禁止", () => askBlock()),
    ),
    orders.length
      ? h("ol.cards", {}, orders.map(row))
      : notice("まだ操作はありません", "タグや関連記事は、記事のページで直せます。"),
    pager("orders", query, next_offset),
  ],
};
