// Questions to the editor. Each gives the answer, or undefined if it was dismissed.

import { h } from "./dom.js";

function open(title, content) {
  const { promise, resolve } = Promise.withResolvers();
  const dialog = h("dialog", { "aria-label": title });
  const answer = (value) => {
    resolve(value);
    dialog.close();
  };
  const dismiss = h("button.close", { type: "button", "aria-label": "閉じる", onclick: () => answer() }, "×");
  dialog.append(h("h2", {}, title), ...content(answer).filter(Boolean), dismiss);
  dialog.onclose = () => {
    resolve();
    dialog.remove();
  };
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input").select();
  return promise;
}

const field = (label, value) =>
  h("input", { name: "text", value, "aria-label": label, maxlength: 200, autocomplete: "off" });

const submitting = (action) => (event) => {
  event.preventDefault();
  action(event.target.text.value.trim());
};

export const askText = ({ title, lead, value = "", button }) =>
  open(title, (answer) => [
    h("p.lead", {}, lead),
    h("form.row", { onsubmit: submitting(answer) }, field(title, value), h("button.primary", {}, button)),
  ]);

/** `find(text)` gives choices as `{value, label, note}`. It is first asked for the empty text, to give suggestions. */
export const choose = ({ title, lead, find }) =>
  open(title, (answer) => {
    const list = h("div.choices", { "aria-live": "polite" });
    const input = field("探す語句", "");
    const choice = ({ value, label, note }) =>
      h("button", { onclick: () => answer(value) }, h("b", {}, label), h("span.lead", {}, note));
    let asked, timer;
    async function show(text) {
      asked = text;
      const nothing = h("p.lead", {}, text ? "見つかりません。" : "語句を入力して探してください。");
      const rows = await find(text).then(
        (choices) => (choices.length ? choices.map(choice) : [nothing]),
        (error) => [h("p.lead", {}, error.message)],
      );
      if (asked === text) list.replaceChildren(...rows);
    }
    input.placeholder = "語句で探す";
    input.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => show(input.value.trim()), 250);
    };
    show("");
    return [h("p.lead", {}, lead), h("form.row", { onsubmit: submitting(show) }, input), list];
  });
