// The public result of an election, or its schedule until there is one.

import { electionPath, get, isRefusal } from "./api.js";
import { districtLookUp } from "./districts.js";
import { h } from "./dom.js";
import { number, percent, t } from "./i18n.js";
import { seatSection } from "./seats.js";
import { disclosure, table, votesTable } from "./tables.js";
import { actions, badge, facts, link, notice, schedule } from "./widgets.js";

/** @import { Election } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Page, Screen } from "./screen.js" */

/**
 * @typedef {object} PartyResult
 * @property {string} partyId
 * @property {string} name
 * @property {number} votes
 * @property {number} seats
 * @property {boolean} qualified
 * @property {{name: string, votes: number, rank: number}[]} candidates
 * @property {string} colour a class name, added by this page
 *
 * @typedef {object} Award
 * @property {number} seat
 * @property {string} partyId
 * @property {"quotient" | "quota" | "remainder" | "lot"} by
 * @property {number} numerator
 * @property {number} denominator
 *
 * @typedef {object} Result
 * @property {number} eligible
 * @property {number} ballots
 * @property {number} blank
 * @property {PartyResult[]} parties in ballot order
 * @property {{count: number, method: string, thresholdPercent: number} | null} seatRules
 * @property {{seats: number, partyIds: string[]} | null} tie
 * @property {{partyIds: string[], among: string[]} | null} lot
 * @property {Award[]} awards
 * @property {number} minDistrictBallots
 * @property {number} pooledDistricts
 */

/** As many as results.css defines. */
const COLOURS = 10;

/**
 * @param {string} electionId
 * @returns {Promise<Screen>}
 */
export async function resultsScreen(electionId) {
  const path = electionPath(electionId);
  /** @type {Election} */
  const election = await get(path);
  try {
    /** @type {Result | false} */
    const result = election.published && (await get(`${path}/result`));
    if (result) return () => resultPage(election, path, result);
  } catch (error) {
    // One replica may learn of the publication a moment before another.
    if (!isRefusal(error, "result-not-published")) throw error;
  }
  return () => schedulePage(election);
}

/**
 * @param {Election} election
 * @returns {Page}
 */
function schedulePage(election) {
  const canceled = election.status === "canceled";
  return {
    heading: t(canceled ? "canceled.heading" : "results.notYet"),
    context: election.name,
    body: [
      h("p", { class: "lead" }, t(canceled ? "canceled.text" : "results.notYetText")),
      h("div", { class: "card" }, badge(election.status), schedule(election)),
      actions(link("#", t("home.link"))),
    ],
  };
}

/**
 * @param {Election} election
 * @param {string} path
 * @param {Result} result
 * @returns {Page}
 */
function resultPage(election, path, result) {
  const ranked = [...result.parties].sort((a, b) => b.votes - a.votes);
  ranked.forEach((party, index) => (party.colour = `colour-${index % COLOURS}`));
  const decided = result.ballots > result.blank;
  const rules = decided && result.seatRules;
  const bars = ranked.map((party) => ({
    ...party,
    note: rules && rules.thresholdPercent > 0 && !party.qualified && t("results.belowThreshold"),
  }));
  const lists = ranked.filter((party) => party.candidates.length > 0);
  return {
    heading: t("results.heading"),
    context: election.name,
    look: "wide",
    body: [
      facts("figures", [
        [t("results.turnout"), percent(result.ballots, result.eligible)],
        [t("results.ballots"), number(result.ballots)],
        [t("results.eligible"), number(result.eligible)],
        [t("results.blank"), number(result.blank)],
      ]),
      !decided && notice("info", t("results.noWinner")),
      h(
        "div",
        { class: "columns" },
        section(t("results.votes"), votesTable(t("results.votesByParty"), bars), hint(t("results.shareHint"))),
        rules && section(t("seats.heading"), ...seatSection(result, rules, ranked)),
      ),
      lists.length > 0 && section(t("results.candidates"), hint(t("results.candidatesHint")), ...lists.map(ranking)),
      section(t("districts.heading"), ...districtLookUp(path, result)),
      section(
        t("results.downloads"),
        hint(t("results.recordHint")),
        actions(
          h("a", { class: "button", href: `${path}/result/csv`, download: true }, t("results.csv")),
          h("a", { class: "button", href: `${path}/record`, download: true }, t("results.record")),
          link(`#receipt=${election.electionId}`, t("receipt.link")),
        ),
      ),
    ],
  };
}

/** @param {PartyResult} party */
function ranking(party) {
  return disclosure(party.name, () => [
    table(
      party.name,
      [t("step.candidate"), t("results.rank"), t("results.votes")],
      [...party.candidates].sort((a, b) => a.rank - b.rank).map((c) => [c.name, number(c.rank), number(c.votes)]),
    ),
  ]);
}

/**
 * @param {string} heading
 * @param {Child[]} children
 */
function section(heading, ...children) {
  return h("section", { class: "card" }, h("h2", {}, heading), ...children);
}

/** @param {string} text */
function hint(text) {
  return h("p", { class: "hint" }, text);
}
