// Looks up one district's result among many thousands.

import { NoAnswer, get } from "./api.js";
import { fill, h } from "./dom.js";
import { number, percent, t } from "./i18n.js";
import { finder } from "./search.js";
import { disclosure, votesTable } from "./tables.js";
import { actions, button, facts, notice } from "./widgets.js";

/** @import { Result } from "./results.js" */

/**
 * @typedef {{districtId: number, name: string | null}} District
 *
 * @typedef {object} Unit one district, or the pool of small ones
 * @property {District[]} districts
 * @property {number} eligible
 * @property {number} ballots
 * @property {number} blank
 * @property {number[]} votes for each party, in ballot order
 */

const LISTED = 10;

/**
 * The districts are by far the largest download, so they are fetched only on request.
 * @param {string} path the election's
 * @param {Result} result
 */
export function districtLookUp(path, result) {
  const error = h("p", { class: "error", role: "alert" });
  const place = h("div", {}, actions(button(t("districts.open"), load)), error);

  async function load() {
    error.textContent = "";
    try {
      /** @type {{units: Unit[]}} */
      const { units } = await get(`${path}/result/districts`);
      fill(place, districtList(units, result));
      /** @type {HTMLElement | null} */ (place.querySelector("input, summary, p"))?.focus();
    } catch (failure) {
      if (!(failure instanceof NoAnswer)) throw failure;
      error.textContent = t("offline.text");
    }
  }

  const pooling = { minimum: result.minDistrictBallots, count: result.pooledDistricts };
  return [result.pooledDistricts > 0 && h("p", { class: "hint" }, t("districts.pooling", pooling)), place];
}

/**
 * @param {Unit[]} units
 * @param {Result} result
 */
function districtList(units, result) {
  const items = units
    .flatMap((unit) => unit.districts.map(({ districtId, name }) => ({ districtId, name, unit })))
    .sort((a, b) => a.districtId - b.districtId);
  if (items.length < 2) return h("p", { tabindex: -1 }, t("districts.none"));
  /** @param {District} district */
  const numbered = ({ districtId }) => t("districts.numbered", { id: String(districtId) });
  return finder({
    label: t("districts.search"),
    items,
    limit: LISTED,
    names: (item) => [String(item.districtId), numbered(item), item.name ?? numbered(item)],
    draw: (item) => {
      const title = item.name ? `${item.name} (${item.districtId})` : numbered(item);
      return h(
        "li",
        {},
        disclosure(title, () => unitFigures(title, item.unit, result)),
      );
    },
  });
}

/**
 * @param {string} title
 * @param {Unit} unit
 * @param {Result} result
 */
function unitFigures(title, unit, result) {
  const pooled = unit.districts.length > 1;
  return [
    pooled && notice("info", t("districts.pooled", { count: unit.districts.length })),
    facts("schedule", [
      [t("results.turnout"), percent(unit.ballots, unit.eligible)],
      [t("results.ballots"), number(unit.ballots)],
      [t("results.blank"), number(unit.blank)],
    ]),
    votesTable(
      pooled ? t("districts.pool") : title,
      result.parties.map(({ name, colour }, index) => ({ name, colour, votes: unit.votes[index] })),
    ),
  ];
}
