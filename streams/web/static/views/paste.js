// Pasted text: as it would be published, or by every method side by side. It is kept only in this tab's memory.

import { post, refresh } from "../api.js";
import { h } from "../dom.js";
import { count, heading, highlighted, notice, route, tabs, tagLink } from "../parts.js";
import { relatedLists } from "../related.js";

const EXAMPLE = {
  title: "白砂湾に洋上風力発電所　潮見電力が計画を発表",
  body:
    "潮見電力は15日、白砂湾の沖合に洋上風力発電所を建設する計画を発表した。高さ約200メートルの風車24基を並べ、" +
    "約25万世帯分の電力をまかなう。2031年の運転開始を目指し、来月から環境影響評価の手続きに入る。白砂湾はノリの養殖が盛んで、" +
    "地元の漁業協同組合は潮の流れが変わることを心配している。潮見電力は洋上風力発電所の収益の一部を漁業の振興に充てるとしている。",
};

const draft = { title: "", body: "" };
let chosenMethod;

const markedText = ({ title, body }, keyphrases) => [
  h("h3", {}, highlighted(title, "title", keyphrases)),
  h("div.body", {}, highlighted(body, "body", keyphrases)),
];

function published(answer) {
  const { keyphrases, tags, story, story_id, related, spellings } = answer;
  const tag = (each) => (each.new ? h("span.chip", { title: "新しいタグ" }, each.name) : tagLink(each));
  const tagged = keyphrases.filter((phrase) => phrase.tag_id);
  const home = story
    ? [
        h("a.headline", { href: route("story", { id: story_id }) }, story.title),
        `（${count(story.size)}）に加わります。`,
      ]
    : "新しいストーリーになります。";
  return h(
    "div.columns",
    {},
    h(
      "article.preview",
      {},
      h("p.chips.tags", {}, tags.length ? tags.map(tag) : "タグは付きません。"),
      markedText(answer, tagged),
    ),
    h("aside", {}, h("section.story", {}, h("h2", {}, "ストーリー"), home), relatedLists(related, spellings)),
  );
}

function comparison(answer) {
  const { results } = answer;
  const keys = results.flatMap(({ keyphrases }) => keyphrases.map(({ key }) => key));
  if (!keys.length) return notice("キーフレーズが見つかりません", "名詞を含む日本語の文章を入力してください。");
  const chosen = results.find(({ method }) => method === chosenMethod) ?? results[0];
  const agreed = (key) => keys.filter((other) => other === key).length > results.length / 2;
  const row = ({ method, keyphrases }) => {
    const onchange = () => {
      chosenMethod = method;
      refresh();
    };
    const choice = h("input", { type: "radio", name: "method", checked: method === chosen.method, onchange });
    const phrases = keyphrases.map(({ text, key }) => h(agreed(key) ? "span.chip.agreed" : "span.chip", {}, text));
    return h("label", {}, h("span.method", {}, choice, method), h("span.chips", {}, phrases.length ? phrases : "なし"));
  };
  const lead = h("p.lead", {}, "左ほど上位です。色の付いた語句は、過半数の手法が選びました。");
  return h(
    "div.columns",
    {},
    h("section", {}, lead, h("div.methods", {}, results.map(row))),
    h("article.preview", {}, h("p.kicker", {}, `${chosen.method} が選んだ箇所`), markedText(answer, chosen.keyphrases)),
  );
}

/** A view with the form, and under it what `show` makes of the answer to `ask`. */
function pasteView(name, { lead, button, ask, show }) {
  let outcome = {};
  async function onsubmit(event) {
    event.preventDefault();
    outcome = { ...outcome, isWaiting: true };
    refresh();
    outcome = await ask().then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    refresh();
    event.target.querySelector("p").scrollIntoView();
  }
  function fillIn({ target: { form } }) {
    Object.assign(draft, EXAMPLE);
    for (const field of ["title", "body"]) form.elements[field].value = draft[field];
    form.requestSubmit();
  }
  const oninput = ({ target }) => void (draft[target.name] = target.value);
  const form = () =>
    h(
      "form.paste",
      { onsubmit, oninput, autocomplete: "off" },
      h("label", {}, "見出し（任意）", h("input", { name: "title", value: draft.title })),
      h("label", {}, "本文（HTMLも可）", h("textarea", { name: "body", rows: 6, required: true }, draft.body)),
      h(
        "p",
        {},
        h("button.primary", { "aria-busy": outcome.isWaiting && "true" }, button),
        h("button", { type: "button", onclick: fillIn }, "架空の例文で試す"),
      ),
    );
  const tab = (view, label) => [label, route(view), view === name];
  return {
    tab: "preview",
    refreshMs: 60_000,
    load: async () => null,
    render: () => [
      "下書き",
      heading(
        "下書き",
        `${lead}文章はどこにも保存しません。`,
        tabs(tab("preview", "公開したら"), tab("compare", "手法を比べる")),
      ),
      form(),
      h(
        "div.outcome",
        { "aria-live": "polite" },
        outcome.answer && show(outcome.answer),
        outcome.error && notice("調べられませんでした", outcome.error.message, outcome.error.detail),
      ),
    ],
  };
}

export const preview = pasteView("preview", {
  lead: "いま公開したら付くタグ、ストーリー、関連記事を確かめます。",
  button: "確かめる",
  ask: () => post("preview", draft),
  show: published,
});

export const compare = pasteView("compare", {
  lead: "手法ごとにキーフレーズを抜き出します。",
  button: "比べる",
  ask: () => post("extract", { ...draft, visible: true }),
  show: comparison,
});
