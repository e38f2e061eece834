// Calls to the API, and its refusals in the page's words.

const EXPLANATIONS = {
  not_found: "取り下げられたか、公開されていない可能性があります。",
  bad_request: "アドレスか入力の内容を確かめてください。",
  impossible: "今の状態では行えない操作です。",
  busy: "混み合っています。少し待ってからお試しください。",
  store_unavailable: "記事の保存先に接続できません。",
  catching_up: "記事の保存先を復旧しています。追いつくまで少しお待ちください。",
  log_unavailable: "操作が届いたか確認できません。履歴を確かめてから、やり直してください。",
  no_linker: "記事を処理するワーカーを準備しています。少し待ってからお試しください。",
  token_needed: "トークンが必要です。",
  not_an_editor: "この操作には編集者のトークンが必要です。",
  too_large: "文章が長すぎます。",
};

export class ApiError extends Error {
  constructor({ error, message, limit }) {
    const advice = limit ? `見出しと本文を合わせて${limit.toLocaleString("ja")}字までにしてください。` : "";
    super((EXPLANATIONS[error] ?? "サーバーに接続できません。") + advice);
    this.code = error;
    this.detail = ["bad_request", "impossible"].includes(error) ? message : undefined;
  }
}

// Relative, so that the page works under a proxy's prefix; and without any password that the address bar has.
const ROOT = new URL("api/", location.origin + location.pathname);
const TOKEN = `token ${ROOT.pathname}`;

/** For this tab alone. With none, the browser sends any password that it was given. */
export const setToken = (token) => (token ? sessionStorage.setItem(TOKEN, token) : sessionStorage.removeItem(TOKEN));
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

async function call(method, path, body, seconds) {
  const headers = { "X-Requested-With": "kpe", "Content-Type": "application/json" };
  // Basic, as a header cannot hold every character that a token can.
  const bytes = new TextEncoder().encode(`:${sessionStorage.getItem(TOKEN)}`);
  if (hasToken()) headers.Authorization = `Basic ${btoa(String.fromCharCode(...bytes))}`;
  let response, answer;
  try {
    const signal = AbortSignal.timeout(seconds * 1000);
    response = await fetch(ROOT + path, { method, headers, body: JSON.stringify(body), signal });
    answer = await response.json();
  } catch {
    throw new ApiError({});
  }
  if (!response.ok) throw new ApiError(answer);
  return answer;
}

export const get = (name, query = {}) => call("GET", `${name}?${new URLSearchParams(query)}`, undefined, 6);
export const post = (name, body) => call("POST", name, body, 30);
export const remove = (name, id) => call("DELETE", `${name}/${encodeURIComponent(id)}`, undefined, 30);

/** Who is using the page. `editor` is null for someone who can only read. */
export const session = { editor: null, editors: false };

/** Has the view on screen loaded and drawn again. */
export const refresh = () => dispatchEvent(new Event("refresh"));
