// Finding a name in a long list.

import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { field } from "./widgets.js";

/**
 * Text as it is compared: few people type accents or capitals into a search box.
 * @param {string} text
 */
export function fold(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss");
}

/**
 * @param {string} label
 * @param {(matches: (folded: string) => boolean, query: string) => string} filter
 *   applies each query, and returns the words that announce the outcome
 */
export function searchBox(label, filter) {
  const status = h("p", { class: "hint", role: "status" });
  const input = h("input", { type: "search", autocomplete: "off", spellcheck: "false" });
  const apply = () => {
    const query = fold(input.value).trim();
    const words = query.split(/\s+/);
    status.textContent = filter((folded) => words.every((word) => folded.includes(word)), query);
  };
  input.addEventListener("input", apply);
  // Enter means "search" here, and must not submit the ballot around the box.
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") event.preventDefault();
  });
  apply();
  return h("div", { class: "search" }, field(label, input), status);
}

/**
 * A list that draws only its first matches, however many items it has.
 * @template Item
 * @param {object} options
 * @param {string} options.label
 * @param {Item[]} options.items
 * @param {number} options.limit
 * @param {(item: Item) => string[]} options.names
 * @param {(item: Item) => HTMLElement} options.draw
 */
export function finder({ label, items, limit, names, draw }) {
  const list = h("ul", { class: "stack" });
  const entries = items.map((item) => ({ item, names: names(item).map(fold) }));
  const box = searchBox(label, (matches, query) => {
    // Exact names come first, or district 1 could never be picked out from 10, 11 and 100.
    const exact = entries.filter((entry) => entry.names.includes(query));
    const found = [...new Set([...exact, ...entries.filter((entry) => matches(entry.names.join(" ")))])];
    fill(list, ...found.slice(0, limit).map((entry) => draw(entry.item)));
    if (found.length > limit) return t("search.first", { shown: limit, count: found.length });
    return t("search.count", { count: found.length });
  });
  return h("div", {}, items.length > limit && box, list);
}
