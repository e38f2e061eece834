// Calls to the API, and its refusals in the page's words.

export class ApiError extends Error {
  constructor({ error, limit }) {
    super(
      {
        not_found: "取り下げられたか、保持期間を過ぎた可能性があります。",
        bad_request: "アドレスか入力の内容を確かめてください。",
        too_large: `文章が長すぎます。見出しと本文を合わせて${limit?.toLocaleString("ja")}字までにしてください。`,
        busy: "混み合っています。少し待ってからお試しください。",
        store_unavailable: "記事の保存先に接続できません。",
        catching_up: "記事の保存先を復旧しています。少し待ってからお試しください。",
        token_needed: "トークンが必要です。ページを読み込み直してください。",
      }[error] ?? "サーバーに接続できません。",
    );
    this.code = error;
  }
}

// Relative, so that the page works under a proxy's prefix; and without any password that the address bar has.
const ROOT = new URL("api/", location.origin + location.pathname);

async function call(path, options) {
  let response, body;
  try {
    response = await fetch(ROOT + path, { signal: AbortSignal.timeout(15000), ...options });
    body = await response.json();
  } catch {
    throw new ApiError({});
  }
  if (!response.ok) throw new ApiError(body);
  return body;
}

export const get = (name, query) => call(`${name}?${new URLSearchParams(query)}`);

export const post = (name, body) =>
  call(name, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
