// Keeps the reader's scroll position, selection and focus while the page changes under them.

export function keepingPlace(root, change) {
  const restorers = [noteFocus(), noteSelection(), noteScroll(root)];
  change();
  for (const restore of restorers) restore();
}

function noteFocus() {
  const focused = document.activeElement;
  return () => focused !== document.activeElement && focused.focus({ preventScroll: true });
}

/** An item may have jumped to the top, so the view follows what most of the items in it do. */
function noteScroll(root) {
  const seen = [...root.querySelectorAll("[data-key], h1, .body")]
    .map((element) => [element, element.getBoundingClientRect()])
    .filter(([, { top, bottom }]) => bottom > 0 && top < innerHeight);
  return () => {
    const shifts = seen
      .filter(([element]) => element.isConnected)
      .map(([element, { top }]) => element.getBoundingClientRect().top - top)
      .sort((a, b) => a - b);
    const shift = shifts[shifts.length >> 1];
    if (scrollY > 0 && shift) scrollBy(0, shift); // Even by 0, it would stop a scroll that is under way.
  };
}

/** By characters from the start of a block, since new marks may cut its text into other nodes. */
function noteSelection() {
  const selection = getSelection();
  if (selection.isCollapsed) return () => {};
  const selected = String(selection);
  const ends = [
    notePoint(selection.anchorNode, selection.anchorOffset),
    notePoint(selection.focusNode, selection.focusOffset),
  ];
  return () => {
    const [anchor, focus] = ends.map((find) => find());
    if (String(selection) !== selected && anchor && focus) selection.setBaseAndExtent(...anchor, ...focus);
  };
}

function notePoint(node, offset) {
  const element = node instanceof Element ? node : node.parentElement;
  const block = element.closest("h1, .body") ?? element;
  const text = block.textContent;
  const before = new Range();
  before.setStart(block, 0);
  before.setEnd(node, offset);
  let left = String(before).length;
  return () => {
    if (!block.isConnected || block.textContent !== text) return null;
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && left > walker.currentNode.length) left -= walker.currentNode.length;
    return [walker.currentNode, left];
  };
}
