// The tags and stories that are rising against their usual rate.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, heading, notice, storyCards, tagLink, time } from "../parts.js";

const usually = (usual) => `（ふだん ${usual ? count(Math.max(Math.round(usual * 10), 1) / 10) : "なし"}）`;

export const trending = {
  tab: "trending",
  refreshMs: 5000,
  load: () => get("trending"),
  render({ as_of, days, tags, stories }) {
    const span = days === 1 ? "24時間" : `${days}日間`;
    const rate = ({ recent, usual }) => h("span.rate", {}, `${span}で `, h("b", {}, count(recent)), usually(usual));
    const row = (tag) => h("li", { "data-key": tag.tag_id }, tagLink(tag), rate(tag));
    return [
      "急上昇",
      heading("急上昇", as_of && [time(as_of), `までの${span}に、ふだんより多く報じられたものです。`]),
      tags.length + stories.length
        ? h(
            "div.columns.narrow-first",
            {},
            h("section", {}, h("h2.rule", {}, "タグ"), h("ol.rising", {}, tags.map(row))),
            h("section", {}, h("h2.rule", {}, "ストーリー"), storyCards(stories, rate)),
          )
        : notice("急上昇しているものはありません", "ふだんの2倍以上の記事が出ると、ここに並びます。"),
    ];
  },
};
