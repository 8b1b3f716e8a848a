// "My elections": a signed-in member's list, and the screen that leads to it.

import { NoAnswer, Refusal, get, isRefusal } from "./api.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { go, refresh, rewrite } from "./navigation.js";
import { dropSession, finishSignIn, idToken, signIn, signOut } from "./sign-in.js";
import { beginVisit } from "./visit.js";
import { actions, button, electionCard, field, link, notice } from "./widgets.js";

/** @import { Election } from "./api.js" */
/** @import { Page, Screen } from "./screen.js" */

/**
 * @typedef {{electionId: string, name: string, status: string, opens: string | null, closes: string | null}} Assignment
 * @typedef {{page: number, totalPages: number, totalResults: number, results: Assignment[]}} Listing
 */

const DEFAULT_ORGANISER = "default";
const STATUSES = ["active", "upcoming", "completed", "expired", "canceled"];
const ORDERS = ["closes.asc", "closes.desc", "opens.asc", "name.asc", "status.asc", "updated_at.desc"];
const PAGE_SIZE = 10;

/** Outlives the screen, so that a member who has voted comes back to the same view. */
const view = { organiser: "", status: "", order: ORDERS[0], page: 0 };

/**
 * @param {URLSearchParams} reply the issuer's
 * @returns {Promise<Screen>}
 */
export async function returnScreen(reply) {
  let organiser;
  try {
    organiser = await finishSignIn(reply);
  } catch (error) {
    return () => signInPage(null, error instanceof NoAnswer ? "signIn.unreachable" : "signIn.failed");
  }
  if (organiser) rewrite(addressOf(organiser));
  return assignmentsScreen(organiser);
}

/**
 * @param {string | null} asked the organiser that the address names
 * @returns {Promise<Screen>}
 */
export async function assignmentsScreen(asked) {
  const token = idToken();
  if (!token) return () => signInPage(asked);

  /** @type {Election[]} */
  const elections = await get("/election");
  const seen = elections.filter((election) => election.signIn).map((election) => election.organiser);
  const fallback = seen.includes(DEFAULT_ORGANISER) ? DEFAULT_ORGANISER : (seen[0] ?? DEFAULT_ORGANISER);
  const organiser = asked || view.organiser || fallback;
  if (organiser !== view.organiser) Object.assign(view, { organiser, page: 0 });
  const organisers = [...new Set([organiser, ...seen])].sort();
  const published = new Set(elections.filter((election) => election.published).map(({ electionId }) => electionId));
  try {
    const state = { listing: await fetchListing(token) };
    return () => listPage(token, organisers, published, state);
  } catch (error) {
    if (!isRefusal(error, "bad-credential")) throw error;
    dropSession();
    return () => signInPage(asked, "signIn.expired");
  }
}

/** @param {string} organiser */
function addressOf(organiser) {
  return `#${new URLSearchParams({ organiser })}`;
}

/**
 * @param {string} token
 * @returns {Promise<Listing>}
 */
async function fetchListing(token) {
  const [sortField, sort] = view.order.split(".");
  const query = new URLSearchParams({
    organiser: view.organiser,
    ...(view.status && { status: view.status }),
    sort_field: sortField,
    sort,
    page: String(view.page),
    page_size: String(PAGE_SIZE),
  });
  /** @type {Listing} */
  const listing = await get(`/assignment?${query}`, token);
  if (listing.results.length > 0 || view.page === 0) return listing;
  // Voting can empty the last page of a filtered list.
  view.page = 0;
  return fetchListing(token);
}

/**
 * @param {string | null} organiser
 * @param {string} [problem] the key of a text that says why the member is here again
 * @returns {Page}
 */
function signInPage(organiser, problem) {
  const error = h("p", { class: "error", role: "alert" });
  const start = () =>
    signIn(organiser).catch((failure) => {
      error.textContent = t(failure instanceof Refusal ? "signIn.off" : "signIn.unreachable");
    });
  return {
    heading: t("signIn.heading"),
    body: [
      problem && notice("warning", t(problem)),
      h("p", { class: "lead" }, t("signIn.lead")),
      error,
      actions(button(t("signIn.heading"), start, "primary"), link("#", t("signIn.useCode"))),
    ],
  };
}

/**
 * @param {string} token
 * @param {string[]} organisers
 * @param {Set<string>} published
 * @param {{listing: Listing}} state
 * @returns {Page}
 */
function listPage(token, organisers, published, state) {
  const summary = h("h2", { class: "hint", tabindex: -1, "aria-live": "polite" });
  const rows = h("div");
  let latest = 0;

  /**
   * Redraws the list alone, so that the control in use keeps the focus.
   * @param {Partial<typeof view>} change
   */
  async function update(change) {
    Object.assign(view, { page: 0 }, change);
    if (change.organiser) rewrite(addressOf(change.organiser));
    const turn = ++latest;
    // Drawing the whole screen again meets the same failure, and explains it.
    const listing = await fetchListing(token).catch(refresh);
    if (!listing || turn !== latest) return;
    state.listing = listing;
    draw();
    if ("page" in change) summary.focus();
  }

  function draw() {
    const { page, totalPages, totalResults, results } = state.listing;
    const figures = { count: totalResults, page: page + 1, pages: totalPages };
    summary.textContent = t(totalResults ? "mine.summary" : "mine.none", figures);
    fill(
      rows,
      h("ul", { class: "stack" }, ...results.map((assignment) => card(assignment, token, published))),
      actions(
        page > 0 && button(t("mine.previous"), () => update({ page: page - 1 })),
        page + 1 < totalPages && button(t("mine.next"), () => update({ page: page + 1 })),
      ),
    );
  }

  /**
   * @param {"organiser" | "status" | "order"} name
   * @param {string[]} values
   * @param {(value: string) => string} label
   */
  function filter(name, values, label) {
    const choices = values.map((value) => h("option", { value, selected: value === view[name] }, label(value)));
    const select = h("select", { autocomplete: "off" }, ...choices);
    select.addEventListener("change", () => update({ [name]: select.value }));
    return field(t(`mine.${name}`), select);
  }

  draw();
  return {
    heading: t("mine.heading"),
    body: [
      h("div", { class: "spread" }, h("p", { class: "lead" }, t("mine.lead")), button(t("mine.signOut"), signOut)),
      h(
        "div",
        { class: "filters" },
        organisers.length > 1 && filter("organiser", organisers, (organiser) => organiser),
        filter("status", ["", ...STATUSES], (status) => (status ? t(`status.${status}`) : t("mine.all"))),
        filter("order", ORDERS, (order) => t(`order.${order}`)),
      ),
      summary,
      rows,
    ],
  };
}

/**
 * @param {Assignment} assignment
 * @param {string} token
 * @param {Set<string>} published
 */
function card(assignment, token, published) {
  const { electionId, status } = assignment;
  const vote = () => {
    beginVisit(token, electionId);
    go("#ballot");
  };
  return electionCard(assignment, [
    status === "active" && button(t("mine.vote"), vote, "primary"),
    published.has(electionId) && link(`#results=${electionId}`, t("results.link")),
    status === "completed" && link(`#receipt=${electionId}`, t("receipt.link")),
  ]);
}
