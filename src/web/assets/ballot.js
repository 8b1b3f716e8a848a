// The screens on which a voter chooses, reviews and casts.

import { h } from "./dom.js";
import { list, t, time } from "./i18n.js";
import { go } from "./navigation.js";
import { leave, outcomePage } from "./outcome.js";
import { fold, searchBox } from "./search.js";
import { actions, button, facts, form, notice } from "./widgets.js";

/** @import { Party } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Page, Screen } from "./screen.js" */
/** @import { Visit } from "./visit.js" */

const STEPS = ["party", "candidate", "review"];
/** Fewer names than this are quicker to read than to search. */
const SEARCH_FROM = 13;
const MATCHES_NAMED = 3;

/**
 * @param {Visit} visit
 * @param {unknown} step what the history entry asks for; the visit's state overrules it
 * @returns {Promise<Screen>}
 */
export async function ballotScreen(visit, step) {
  if (visit.phase === "new") await visit.load();
  return () => {
    if (visit.outcome) return outcomePage(visit, visit.outcome);
    if (visit.phase !== "choosing") return sendingPage(visit);
    if (step === "review" && visit.party !== undefined) return reviewPage(visit);
    if (step === "candidate" && visit.party?.candidates.length) return candidatePage(visit, visit.party);
    return partyPage(visit);
  };
}

/** @param {Visit} visit */
function partyPage(visit) {
  const error = h("p", { class: "error", role: "alert" });
  /** @param {Party | null} party */
  const pick = (party) => () => {
    visit.party = party;
    visit.candidate = undefined;
    error.textContent = "";
  };
  const rows = visit.parties.map((party) => ({
    ...option(party.name, visit.party === party, pick(party)),
    name: fold(party.name),
    candidates: party.candidates.map(({ name }) => ({ name, folded: fold(name) })),
  }));
  const blank = option(t("ballot.blank"), visit.party === null, pick(null), t("ballot.blankHint"));

  const names = rows.reduce((sum, row) => sum + 1 + row.candidates.length, 0);
  const search = searchBox(t("party.search"), (matches, query) => {
    const found = rows.filter((row) => {
      const people = query ? row.candidates.filter(({ folded }) => matches(folded)).map(({ name }) => name) : [];
      row.note.textContent = people.length > 0 ? t("party.matches", { names: abridge(people) }) : "";
      return row.showIf(people.length > 0 || matches(row.name));
    });
    return query && t("search.count", { count: found.length });
  });

  const next = () => {
    if (visit.party === undefined) error.textContent = t("party.missing");
    else go("#ballot", visit.party?.candidates.length ? "candidate" : "review");
  };
  const closes = visit.election?.closes;
  return stepPage(visit, "party", [
    h("p", { class: "lead" }, t("party.lead"), closes && ` ${t("party.closes", { time: time(closes) })}`),
    form({}, next, names >= SEARCH_FROM && search, options(t("step.party"), [...rows, blank]), continueBar(error)),
    actions(button(t("ballot.leave"), () => leave(visit), "plain")),
  ]);
}

/** @param {string[]} names */
function abridge(names) {
  const more = names.length - MATCHES_NAMED;
  return list(more > 0 ? [...names.slice(0, MATCHES_NAMED), t("search.more", { count: more })] : names);
}

/**
 * @param {Visit} visit
 * @param {Party} party
 */
function candidatePage(visit, party) {
  const none = option(t("candidate.none"), visit.candidate === null, () => (visit.candidate = null));
  const rows = party.candidates.map((candidate, index) => ({
    ...option(numbered(index, candidate), visit.candidate === candidate, () => (visit.candidate = candidate)),
    name: fold(numbered(index, candidate)),
  }));
  const search = searchBox(t("candidate.search"), (matches, query) => {
    const found = rows.filter((row) => row.showIf(matches(row.name)));
    return query && t("search.count", { count: found.length });
  });
  return stepPage(visit, "candidate", [
    h("p", { class: "lead" }, t("candidate.lead", { party: party.name })),
    form(
      {},
      () => go("#ballot", "review"),
      rows.length >= SEARCH_FROM && search,
      options(t("step.candidate"), [none, ...rows]),
      continueBar(),
    ),
    actions(button(t("candidate.back"), () => go("#ballot", "party"), "plain")),
  ]);
}

/**
 * The place on the list tells two candidates of the same name apart.
 * @param {number} index
 * @param {{name: string}} candidate
 */
function numbered(index, { name }) {
  return `${index + 1}. ${name}`;
}

/** @param {Visit} visit */
function reviewPage(visit) {
  const { party, candidate } = visit;
  const person = party && candidate ? numbered(party.candidates.indexOf(candidate), candidate) : t("candidate.none");
  return stepPage(visit, "review", [
    notice("warning", h("strong", {}, t("review.notCast")), " ", t("review.lead")),
    facts("card choice", [
      [t(party ? "step.party" : "review.choice"), party ? party.name : t("ballot.blank")],
      [t("step.candidate"), Boolean(party?.candidates.length) && person],
    ]),
    actions(
      button(t("review.cast"), () => visit.cast(), "primary"),
      button(t("review.change"), () => go("#ballot", "party")),
    ),
  ]);
}

/**
 * Offers no way back: the request may have left, and the first ballot stands.
 * @param {Visit} visit
 * @returns {Page}
 */
function sendingPage(visit) {
  const stalled = visit.phase === "unconfirmed";
  return {
    heading: t(`${visit.phase}.heading`),
    context: visit.election?.name,
    body: [
      notice("warning", t("sending.notCast")),
      h("p", { class: !stalled && "busy" }, t(`${visit.phase}.text`)),
      stalled && actions(button(t("unconfirmed.retry"), () => visit.cast(), "primary")),
    ],
  };
}

/**
 * @param {Visit} visit
 * @param {string} step
 * @param {Child[]} body
 * @returns {Page}
 */
function stepPage(visit, step, body) {
  const steps = STEPS.filter((name) => name !== "candidate" || visit.parties.some((party) => party.candidates.length));
  const progress = h(
    "ol",
    { class: "steps", "aria-label": t("step.label") },
    ...steps.map((name) => h("li", { "aria-current": name === step && "step" }, t(`step.${name}`))),
  );
  return {
    heading: t(`${step}.heading`),
    context: visit.election?.name,
    title: t("ballot.notCast"),
    body: [progress, visit.inDoubt && notice("info", t("ballot.earlierAttempt")), ...body],
  };
}

/**
 * @param {string} name
 * @param {boolean} checked
 * @param {() => unknown} change
 * @param {string} [hint]
 */
function option(name, checked, change, hint) {
  const note = h("small", {}, hint);
  const input = h("input", { type: "radio", name: "choice", checked, change });
  const element = h("label", { class: "option" }, input, h("span", {}, name, note));
  /** @param {boolean} matches */
  const showIf = (matches) => {
    // A search never hides the voter's own mark.
    element.hidden = !matches && !input.checked;
    return matches;
  };
  return { element, note, showIf };
}

/**
 * @param {string} legend
 * @param {{element: HTMLElement}[]} rows
 */
function options(legend, rows) {
  return h("fieldset", {}, h("legend", { class: "unseen" }, legend), ...rows.map((row) => row.element));
}

/** @param {HTMLElement} [error] */
function continueBar(error) {
  return h(
    "div",
    { class: "continue" },
    error,
    h("strong", { class: "badge pending" }, t("ballot.notCast")),
    h("button", { class: "primary" }, t("continue")),
  );
}
