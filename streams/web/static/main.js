// Shows the view that the address names, and keeps it up to date.

import { ApiError } from "./api.js";
import { compare } from "./compare.js";
import { h, notice, route } from "./parts.js";
import { article, phrase, stories, story } from "./views.js";

const VIEWS = new Map(Object.entries({ "": stories, stories, story, article, phrase, compare }));
const NOWHERE = { load: () => Promise.reject(new ApiError({ error: "not_found" })) };
const REFRESH_MS = 3000;

const main = document.querySelector("main");
const stale = document.querySelector("#stale");
const search = document.querySelector("[role=search]");
let leave = () => {};

function draw([title, ...content]) {
  const focused = main.contains(document.activeElement) && document.activeElement.href;
  document.title = `${title} – kpe`;
  main.replaceChildren(...content.filter(Boolean));
  if (focused) [...main.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

function failure(error) {
  if (error.code === "not_found")
    return ["見つかりません", notice("見つかりません", error.message, h("a", { href: "#/" }, "ストーリーの一覧へ"))];
  return [
    "表示できません",
    notice("表示できません", error.message, error.code !== "bad_request" && "自動で再試行します。"),
  ];
}

async function show() {
  leave();
  const [name, parameters] = location.hash.slice(2).split(/\?(.*)/);
  const view = VIEWS.get(name) ?? NOWHERE;
  const query = Object.fromEntries(new URLSearchParams(parameters));
  let here = true;
  let drawn; // the data on screen, as JSON, so that the reader is disturbed only by a change
  leave = () => (here = false);
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = (link.hash === "#/compare") === (view === compare) ? "true" : null;
  }
  search.q.value = view === phrase ? (query.q ?? "") : "";
  main.ariaBusy = "true";

  async function refresh() {
    const [data, error] = await view.load(query).then(
      (data) => [data],
      (error) => [null, error],
    );
    if (!here) return;
    // A passing outage leaves the page up. A withdrawal does not.
    stale.hidden = !(error && drawn && error.code !== "not_found");
    if (!stale.hidden || (!error && drawn === JSON.stringify(data))) return;
    drawn = error ? undefined : JSON.stringify(data);
    draw(error ? failure(error) : view.render(data, query));
  }

  await refresh();
  if (!here) return;
  main.ariaBusy = null;
  main.focus({ preventScroll: true });
  scrollTo(0, history.state?.scroll ?? 0);
  while (here) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (here && !document.hidden) await refresh();
  }
}

search.onsubmit = (event) => {
  event.preventDefault();
  if (search.q.value.trim()) location.hash = route("phrase", { q: search.q.value.trim() });
};
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ scroll: scrollY }, ""));
addEventListener("hashchange", show);
show();
