// Articles over time, as bars. Each leads to the list as it stood at its last day.

import { h } from "./dom.js";
import { count, route } from "./parts.js";

const day = (iso) => iso.split("-").map(Number).join("/");

export function chart(bars, view, query) {
  if (!bars.length) return null;
  const most = Math.max(...bars.map((bar) => bar.articles));
  const days = (new Date(bars[0].last) - new Date(bars[0].first)) / 86_400_000 + 1;
  const column = ({ first, last, articles }) => {
    const label = `${day(first)}${days > 1 ? `〜${day(last)}` : ""}：${count(articles)}`;
    if (!articles) return h("span", { title: label });
    const href = route(view, { id: query.id, to: last });
    return h(
      "a",
      { href, title: label, "aria-label": label, "aria-current": query.to === last && "true" },
      h("meter", { value: articles, max: most, "aria-hidden": "true" }),
    );
  };
  return h(
    "figure.chart",
    {},
    h("figcaption.lead", {}, `${days}日ごとの記事数（最多 ${count(most)}）`),
    h("div.bars", {}, bars.map(column)),
    h("p.meta", {}, h("span", {}, day(bars[0].first)), h("span", {}, day(bars.at(-1).last))),
  );
}
