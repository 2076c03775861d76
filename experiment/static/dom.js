// Pages are <template> elements. Text only ever enters them as text.

/** A copy of a template: its root, and its elements by their data-slot. */
export function build(id, contents = {}) {
  const root = document.getElementById(id).content.firstElementChild.cloneNode(true);
  const slots = {};
  for (const element of root.querySelectorAll("[data-slot]")) slots[element.dataset.slot] = element;
  for (const [name, content] of Object.entries(contents)) slots[name].append(...[content].flat());
  return { root, slots };
}

export function paragraphs(texts) {
  return texts.map((text) => Object.assign(document.createElement("p"), { textContent: text }));
}

/** The experimenter's Markdown, which the server has turned into HTML with no markup of theirs. */
export function formatted(html) {
  const holder = Object.assign(document.createElement("div"), { innerHTML: html });
  for (const link of holder.querySelectorAll("a")) link.target = "_blank";
  return holder;
}

export function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

const notices = new Set();

/** Show a message above the page, or take it away again. */
export function notify(message, shown = true) {
  if (shown) notices.add(message);
  else notices.delete(message);
  const [notice, text] = [document.getElementById("notice"), [...notices].join(" ")];
  // A screen reader would read the same text out again.
  if (notice.textContent !== text) notice.textContent = text;
}
