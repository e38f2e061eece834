// What an editor can choose from as the other end of an order. With no text, each suggests what is close at hand.

import { get } from "./api.js";
import { KINDS, count, time, titleOf } from "./parts.js";

const distinct = (choices, except) => [
  ...new Map(choices.filter(({ value }) => value !== except).map((choice) => [choice.value, choice])).values(),
];

/** Sorts things by how many characters their text shares with `model`. */
function likeliestFirst(things, model, textOf) {
  const likeness = (text) => new Set(text).intersection(new Set(model)).size / new Set(`${text} ${model}`).size;
  return things.toSorted((a, b) => likeness(textOf(b)) - likeness(textOf(a)));
}

/** Articles that have the text, or else one of the tags of `near`, which is an article or a story. */
async function headlines(text, near) {
  if (text) return (await get("search", { q: text })).articles;
  const pages = await Promise.all(near.tags.slice(0, 5).map(({ tag_id }) => get("tag", { id: tag_id })));
  const found = pages.flatMap((page) => page.articles);
  return likeliestFirst(found, near.title, (article) => article.title);
}

export const articles = (except, near) => async (text) =>
  distinct(
    (await headlines(text, near)).map((article) => ({
      value: article.article_id,
      label: titleOf(article),
      note: time(article.published_at),
    })),
    except,
  );

export const stories = (except, near) => async (text) => {
  const ids = new Set((await headlines(text, near)).map((article) => article.story_id));
  ids.delete(except);
  const found = await Promise.all([...ids].slice(0, 12).map((id) => get("story", { id, limit: 1 })));
  return found
    .filter((story) => story.articles.length)
    .map(({ story_id, title, size, articles: [latest] }) => ({
      value: story_id,
      label: title,
      note: [`${count(size)}・`, time(latest.published_at), size > 1 && `　${titleOf(latest)}`],
    }));
};

/** `beside` are the tags that are seen with this one, among which its other spellings tend to be. */
export const tags = (except, name, beside) => async (text) => {
  const { tags } = await get("search", { q: text || name, limit: 50 });
  const found = text ? tags : likeliestFirst([...tags, ...beside], name, (tag) => tag.name);
  return distinct(
    found.map(({ tag_id, name, kind }) => ({ value: tag_id, label: name, note: KINDS[kind] })),
    except,
  );
};

export const themes = (except) => async (text) => {
  const found = text ? (await get("search", { q: text, limit: 100 })).themes : (await get("themes")).themes;
  return distinct(
    found.map(({ theme_id, title, size }) => ({ value: theme_id, label: title, note: count(size) })),
    except,
  );
};
