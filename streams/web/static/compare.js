// Pasted text by every method, side by side.

import { post } from "./api.js";
import { h, highlighted, notice } from "./parts.js";

const EXAMPLE = {
  title: "白砂湾に洋上風力発電所　潮見電力が計画を発表",
  body:
    "潮見電力は15日、白砂湾の沖合に洋上風力発電所を建設する計画を発表した。高さ約200メートルの風車24基を並べ、" +
    "約25万世帯分の電力をまかなう。2031年の運転開始を目指し、来月から環境影響評価の手続きに入る。白砂湾はノリの養殖が盛んで、" +
    "地元の漁業協同組合は潮の流れが変わることを心配している。潮見電力は洋上風力発電所の収益の一部を漁業の振興に充てるとしている。",
};

function comparison(pasted, results) {
  const preview = h("article.preview", {});
  const mark = ({ method, keyphrases }) =>
    preview.replaceChildren(
      h("p.kicker", {}, `${method} が選んだ箇所`),
      h("h3", {}, highlighted(pasted.title, "title", keyphrases)),
      h("div.body", {}, highlighted(pasted.body, "body", keyphrases)),
    );
  const keys = results.flatMap(({ keyphrases }) => keyphrases.map(({ key }) => key));
  const agreed = (key) => keys.filter((other) => other === key).length > results.length / 2;
  const row = (result, place) => {
    const choice = h("input", { type: "radio", name: "method", checked: place === 0 && "" });
    choice.onchange = () => mark(result);
    const phrases = result.keyphrases.map(({ text, key }) =>
      h(agreed(key) ? "span.chip.agreed" : "span.chip", {}, text),
    );
    return h(
      "label",
      {},
      h("span.method", {}, choice, result.method),
      h("span.chips", {}, phrases.length ? phrases : "なし"),
    );
  };
  if (!keys.length) return notice("キーフレーズが見つかりません", "名詞を含む日本語の文章を入力してください。");
  mark(results[0]);
  const methods = h(
    "section",
    {},
    h("p.lead", {}, "左ほど上位です。色の付いた語句は、過半数の手法が選びました。"),
    h("div.methods", {}, results.map(row)),
  );
  return h("div.columns", {}, methods, preview);
}

export const compare = {
  load: async () => null,
  render() {
    const title = h("input", { autocomplete: "off" });
    const body = h("textarea", {
      rows: 6,
      required: "",
      autocomplete: "off",
      placeholder: "ここに記事を貼り付けてください",
    });
    const submit = h("button.primary", {}, "比べる");
    const example = h("button", { type: "button" }, "架空の例文で試す");
    const form = h(
      "form.paste",
      {},
      h("label", {}, "見出し（任意）", title),
      h("label", {}, "本文", body),
      h("p", {}, submit, example),
    );
    const output = h("div", { "aria-live": "polite" });
    example.onclick = () => {
      [title.value, body.value] = [EXAMPLE.title, EXAMPLE.body];
      form.requestSubmit();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      const pasted = { title: title.value, body: body.value };
      submit.disabled = example.disabled = true;
      try {
        output.replaceChildren(comparison(pasted, (await post("extract", pasted)).results));
      } catch (error) {
        output.replaceChildren(notice("比べられませんでした", error.message));
      }
      submit.disabled = example.disabled = false;
    };
    const lead = h(
      "p.lead",
      {},
      "貼り付けた文章から、手法ごとにキーフレーズを抜き出します。文章はどこにも保存しません。",
    );
    return ["手法を比べる", h("h1", {}, "手法を比べる"), lead, form, output];
  },
};
