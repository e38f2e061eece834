// Giving and undoing orders, and the buttons that do it.

import { post, refresh, remove, session } from "./api.js";
import * as choices from "./choices.js";
import { askText, choose } from "./dialogs.js";
import { h } from "./dom.js";

const TOAST_MS = 10_000;
const toast = document.querySelector("#toast");
let timer;
let isSending = false;

function say(...content) {
  toast.replaceChildren(h("p", {}, content));
  clearTimeout(timer);
  timer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
}

/** One at a time, so that a double click gives one order. Gives the answer, or nothing if it failed. */
async function send(request) {
  if (isSending) return;
  isSending = true;
  say("送信しています…");
  try {
    return await request();
  } catch (error) {
    say(h("span.failed", {}, `できませんでした。${error.message}`, error.detail && h("small", {}, error.detail)));
  } finally {
    isSending = false;
    refresh();
  }
}

const outcome = ({ applied }, done) => h("span", {}, applied ? done : "受け付けました。まもなく反映されます。");

/** Gives the order's id, or nothing if it failed. */
export async function give(order, done) {
  const answer = await send(() => post("orders", order));
  if (!answer) return;
  say(outcome(answer, done), h("button", { onclick: () => undo(answer.order_id) }, "元に戻す"));
  return answer.order_id;
}

/** Gives whether it worked. */
export async function undo(id) {
  const answer = await send(() => remove("orders", id));
  if (answer) say(outcome(answer, "元に戻しました。"));
  return Boolean(answer);
}

/** A button that only an editor sees. `label` names a sign for a screen reader. */
export const action = (text, onclick, label) =>
  session.editor && h("button.action", { type: "button", onclick, "aria-label": label, title: label }, text);

export const tag = (article_id, phrase) =>
  give({ order: "tag", article_id, phrase }, `タグ「${phrase}」を付けました。`);

export const untag = (article_id, phrase) =>
  give({ order: "untag", article_id, phrase }, `タグ「${phrase}」を外しました。`);

export const link = (article_id, other_id) => give({ order: "link", article_id, other_id }, "関連記事に固定しました。");

export const unlink = (article_id, other_id) =>
  give({ order: "unlink", article_id, other_id }, "関連記事にしないようにしました。");

export const split = (id, alias) => give({ order: "split", id, alias }, `「${alias}」を別のタグにしました。`);

export const moveOut = (article_id) =>
  give({ order: "move", article_id, story_id: null }, "新しいストーリーに分けました。");

export async function askTag(article_id) {
  const lead = "タグは5つまでです。本文で語句を選んでから押すと、ここに入ります。";
  const phrase = await askText({ title: "タグを追加", lead, value: String(getSelection()).trim(), button: "追加" });
  if (phrase) await tag(article_id, phrase);
}

export async function askBlock(value = "") {
  const lead = "この語句を含むタグとキーフレーズを、すべての記事で出さなくなります。";
  const phrase = await askText({ title: "語句を禁止", lead, value, button: "禁止する" });
  if (phrase) await give({ order: "block", phrase }, `「${phrase}」を禁止しました。`);
}

export async function askRename(id, value) {
  const lead = "続報が届いても、この名前のままになります。";
  const name = await askText({ title: "名前を変更", lead, value, button: "変更" });
  if (name && name !== value) await give({ order: "rename", id, name }, "名前を変更しました。");
}

export async function askLink({ article_id, title, tags }) {
  const find = choices.articles(article_id, { title, tags });
  const other = await choose({ title: "関連記事を追加", lead: "選んだ記事を、互いの関連記事に固定します。", find });
  if (other) await link(article_id, other);
}

export async function askMove({ article_id, story_id: from, title }, tags) {
  const find = choices.stories(from, { title, tags });
  const story_id = await choose({ title: "別のストーリーへ移す", lead: "移す先を選んでください。", find });
  if (story_id) await give({ order: "move", article_id, story_id }, "記事を移しました。");
}

export async function askMerge(id, name, find) {
  const into = await choose({ title: "統合する", lead: `「${name}」を、選んだものにまとめます。`, find });
  if (into) await give({ order: "merge", id, into }, "統合しました。");
}
