// Shows the view that the address names, and keeps it up to date.
//
// A view has `load(query)`, and `render(data, query)`, which gives a title and the content of <main>. It may have
// `onkey(event)`, `tab` (the menu item that it belongs under), and `refreshMs`.

import { ApiError, get, session } from "./api.js";
import { h, patch } from "./dom.js";
import { go, notice } from "./parts.js";
import { keepingPlace } from "./place.js";
import { article } from "./views/article.js";
import { orders } from "./views/history.js";
import { login, loginForm } from "./views/login.js";
import { compare, preview } from "./views/paste.js";
import { review } from "./views/review.js";
import { search } from "./views/search.js";
import { stories, story } from "./views/stories.js";
import { tag, theme, themes } from "./views/subjects.js";
import { trending } from "./views/trending.js";

const NAMED = {
  stories,
  story,
  article,
  tag,
  theme,
  themes,
  trending,
  review,
  search,
  preview,
  compare,
  orders,
  login,
};
const VIEWS = new Map(Object.entries({ ...NAMED, "": stories, phrase: search }));
const NOWHERE = { load: () => Promise.reject(new ApiError({ error: "not_found" })) };
const REFRESH_MS = 1500;

const main = document.querySelector("main");
const stale = document.querySelector("#stale");
const account = document.querySelector("#account");
const searchForm = document.querySelector("[role=search]");
let current; // the view on screen, its query, and what has been drawn of it

function failure(error) {
  if (error.code === "token_needed") return loginForm();
  if (error.code === "not_found")
    return ["見つかりません", notice("見つかりません", error.message, h("a", { href: "#/" }, "ストーリーの一覧へ"))];
  const title = error.code === "catching_up" ? "復旧中です" : "表示できません";
  return [title, notice(title, error.message, error.detail ?? "自動で再試行します。")];
}

function draw([title, ...content], isFirst) {
  const model = h("main", {}, content);
  document.title = `${title} – kpe`;
  if (isFirst) main.replaceChildren(...model.childNodes);
  else keepingPlace(main, () => patch(main, model));
  account.hidden = !(session.editor || session.editors);
  account.textContent = session.editor ?? "ログイン";
}

async function update() {
  const visit = current;
  const turn = ++visit.turns;
  clearTimeout(visit.timer);
  const [[who, data], error] = await Promise.all([get("session"), visit.view.load(visit.query)]).then(
    (answers) => [answers],
    (error) => [[], error],
  );
  if (visit !== current || turn !== visit.turns) return;
  Object.assign(session, who);
  visit.timer = setTimeout(() => document.hidden || update(), (!error && visit.view.refreshMs) || REFRESH_MS);

  // A passing outage leaves the page up. A withdrawal does not, nor does a token that is no longer good.
  stale.hidden = !(error && visit.hasData && !["not_found", "token_needed"].includes(error.code));
  if (!stale.hidden) {
    stale.textContent = `更新が止まっています。${error.message}自動で再開します。`;
    return;
  }
  draw(error ? failure(error) : visit.view.render(data, visit.query), !visit.isDrawn);
  if (!visit.isDrawn) {
    main.ariaBusy = null;
    (main.querySelector("[type=password]") ?? main).focus({ preventScroll: true });
    scrollTo(0, history.state?.scroll ?? 0);
  }
  Object.assign(visit, { isDrawn: true, hasData: !error });
}

function show() {
  const [name, parameters] = location.hash.slice(2).split(/\?(.*)/);
  const view = VIEWS.get(name) ?? NOWHERE;
  clearTimeout(current?.timer);
  current = { view, query: Object.fromEntries(new URLSearchParams(parameters)), turns: 0 };
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#/${view.tab}` ? "true" : null;
  }
  searchForm.q.value = view === search ? (current.query.q ?? "") : "";
  main.ariaBusy = "true";
  update();
}

searchForm.onsubmit = (event) => {
  event.preventDefault();
  if (searchForm.q.value.trim()) go("search", { q: searchForm.q.value.trim() });
};
addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    searchForm.q.select();
  } else if (current.hasData) current.view.onkey?.(event);
});
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ scroll: scrollY }, ""));
addEventListener("hashchange", show);
addEventListener("refresh", update);
document.addEventListener("visibilitychange", () => document.hidden || update());
show();
