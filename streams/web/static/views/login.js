// Asking for a token: when the API wants one, and when a reader wants to edit.

import { get, hasToken, refresh, session, setToken } from "../api.js";
import { h } from "../dom.js";

async function signIn(event) {
  event.preventDefault();
  const { token } = event.target;
  const isOptional = location.hash === "#/login";
  setToken(token.value.trim());
  const problem = await get("session").then(
    ({ editor }) => (isOptional && !editor ? "編集者のトークンではありません。" : ""),
    (error) => (error.code === "token_needed" ? "トークンが違います。" : error.message),
  );
  token.setCustomValidity(problem);
  if (!token.reportValidity()) return;
  if (!isOptional) refresh();
  else if (history.length > 1) history.back();
  else location.hash = "#/";
}

export function loginForm(lead = "このページを見るには、管理者から受け取ったトークンを入力してください。") {
  const input = h("input", {
    name: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
    "aria-label": "トークン",
    oninput: (event) => event.target.setCustomValidity(""),
  });
  const user = h("input", { hidden: true, value: "kpe", autocomplete: "username" }); // for password managers
  const form = h("form.row", { onsubmit: signIn }, user, input, h("button.primary", {}, "ログイン"));
  return ["ログイン", h("div.login", {}, h("h1", {}, "トークンを入力"), h("p.lead", {}, lead), form)];
}

function signOut() {
  setToken(null);
  refresh();
}

export const login = {
  load: async () => null,
  render() {
    if (!session.editor) return loginForm("編集するには、編集者のトークンを入力してください。");
    const way = hasToken() && h("button", { onclick: signOut }, "ログアウト");
    const lead = h("p.lead", {}, "あなたの操作は、この名前で履歴に残ります。");
    return [session.editor, h("div.login", {}, h("h1", {}, session.editor), lead, way)];
  },
};
