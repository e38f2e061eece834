// What an editor can choose from as the other end of an order. With no text, each suggests what is close at hand.

import { get } from "./api.js";
import { KINDS, count, time, titleOf } from "./parts.js";

const distinct = (choices, except) => [
  ...new Map(choices.filter(({ value }) => value !== except).map((choice) => [choice.value, choice])).values(),
];

/** Articles that have the text, or else a tag of `near`. */
async function headlines(text, near) {
  if (text) return (await get("search", { q: text })).articles;
  const pages = await Promise.all(near.slice(0, 5).map(({ tag_id }) => get("tag", { id: tag_id })));
  return pages.flatMap((page) => page.articles);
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

/** Suggests the tags that are seen beside this one, those that share most of its characters first. */
export const tags = (except, name, near) => async (text) => {
  const likeness = (tag) => new Set(tag.name).intersection(new Set(name)).size / new Set(tag.name + name).size;
  const { tags } = await get("search", { q: text || name, limit: 50 });
  const found = text ? tags : [...tags, ...near].sort((a, b) => likeness(b) - likeness(a));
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
