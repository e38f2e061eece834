// Building elements, and changing those on screen to match. Strings only ever become text nodes, never markup.

const HANDLERS = ["onclick", "onsubmit", "oninput", "onchange"];

/** `h("a.chip", {href, onclick}, ...children)`. Attributes and children that are false or missing are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const identity = (node) => node.dataset?.key ?? `${node.nodeName}.${node.classList?.[0]}`;

/** Give `parent` the children of `model`, keeping every node that it has already. A `data-key` follows an item. */
export function patch(parent, model) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const children = [...model.childNodes].map((wanted) => update(spare.get(identity(wanted))?.shift(), wanted));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

function update(node, wanted) {
  if (node?.nodeName !== wanted.nodeName) {
    node?.remove();
    return wanted;
  }
  if (node instanceof Text) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") node.removeAttribute(name); // which is the reader's doing
  }
  for (const { name, value } of wanted.attributes)
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  for (const name of HANDLERS) node[name] = wanted[name];
  patch(node, wanted);
  return node;
}
