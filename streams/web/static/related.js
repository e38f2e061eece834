// An article's or a draft's related articles, with the phrases behind each link.

import { h } from "./dom.js";
import { headline, time } from "./parts.js";

const RELATIONS = { later: "その後の記事", earlier: "これまでの記事", duplicate: "同じ内容の記事" };

/** Each list is newest first. `spellings` has the text of each shared key, and `actions` gives an item's buttons. */
export function relatedLists(related, spellings, actions = () => null) {
  const spelt = new Map(Object.entries(spellings));
  const row = (item) =>
    h(
      "li",
      { "data-key": item.article_id },
      h(
        "p.meta",
        {},
        time(item.published_at),
        !item.same_story && h("span.aside", {}, "別のストーリー"),
        actions(item),
      ),
      headline(item),
      item.shared.length > 0 && h("p.lead", {}, `共通：${item.shared.map((key) => spelt.get(key) ?? key).join("、")}`),
    );
  if (!related.length) return h("section", {}, h("h2", {}, "関連記事"), h("p.lead", {}, "関連する記事はありません。"));
  const inOrder = related.toSorted((a, b) => new Date(b.published_at) - new Date(a.published_at));
  return Object.entries(RELATIONS).map(([relation, label]) => {
    const rows = inOrder.filter((item) => item.relation === relation).map(row);
    const attributes = { "data-relation": relation, "data-key": relation };
    return rows.length > 0 && h("section", attributes, h("h2", {}, label), h("ol.related", {}, rows));
  });
}
