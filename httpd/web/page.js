// Puts values on the page. All text goes through textContent, since publishers and servers choose some of it.

export const byId = (id) => document.getElementById(id);
export const part = (element, name) => element.querySelector(`[data-part="${name}"]`);

// Unchanged text is left alone, so that a selection survives and a screen reader stays quiet.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Makes `list` hold one copy of a template for each item. A copy stays while its key does, and so does focus.
export function showList(list, templateId, items, keyOf, fill) {
  const keys = items.map(keyOf);
  for (const child of [...list.children]) if (!keys.includes(child.dataset.key)) child.remove();
  const kept = new Map([...list.children].map((child) => [child.dataset.key, child]));
  items.forEach((item, index) => {
    const child = kept.get(keys[index]) ?? byId(templateId).content.firstElementChild.cloneNode(true);
    child.dataset.key = keys[index];
    if (list.children[index] !== child) list.insertBefore(child, list.children[index] ?? null);
    fill(child, item);
  });
}

export function showTexts(textsById) {
  for (const [id, text] of Object.entries(textsById)) setText(byId(id), text);
}

export function showState(state, tone, explanation) {
  showTexts({ state, banner: explanation });
  byId("state").dataset.tone = byId("banner").dataset.tone = tone;
  byId("banner").hidden = !explanation;
}

export function fillRow(row, main, figure, ...details) {
  setText(part(row, "main"), main);
  setText(part(row, "figure"), figure);
  setText(part(row, "detail"), details.filter(Boolean).join(" · "));
}

let toastTimer;

export function toast(text) {
  setText(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText(byId("toast"), ""), 6000);
}
