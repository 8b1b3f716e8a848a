// Starts the page, and picks the screen for each address.

import { compact, isRefusal } from "./api.js";
import { ballotScreen } from "./ballot.js";
import { h } from "./dom.js";
import { homeScreen } from "./home.js";
import { loadLanguage, preferredLanguage, switchLanguage, t } from "./i18n.js";
import { refresh, rewrite } from "./navigation.js";
import { redraw, show } from "./screen.js";
import { beginVisit, visit } from "./visit.js";
import { actions, button, link } from "./widgets.js";

/** @import { Screen } from "./screen.js" */

/** A quick answer should not be preceded by a flash of "Loading". */
const LOADING_AFTER_MS = 400;

const fragment = () => new URLSearchParams(location.hash.slice(1));

/** Moves an invitation's code out of the address bar, before anything can be waited for. */
function takeCode() {
  const code = fragment().get("code");
  if (code === null) return;
  rewrite("#ballot");
  beginVisit(compact(code));
}

/** @returns {Promise<Screen>} */
async function pickScreen() {
  const query = new URLSearchParams(location.search);
  if (query.has("state")) {
    rewrite("#elections");
    return (await import("./assignments.js")).returnScreen(query);
  }
  const route = fragment();
  const [results, receipt] = [route.get("results"), route.get("receipt")];
  if (results !== null) return (await import("./results.js")).resultsScreen(results);
  if (receipt !== null) return (await import("./receipt.js")).receiptScreen(receipt);
  if (route.has("elections") || route.has("organiser")) {
    return (await import("./assignments.js")).assignmentsScreen(route.get("organiser"));
  }
  if (route.has("ballot") && visit) return ballotScreen(visit, history.state);
  rewrite("");
  return homeScreen();
}

/**
 * @param {unknown} error
 * @returns {Screen}
 */
function failureScreen(error) {
  const missing = isRefusal(error, "election-not-found");
  const topic = missing ? "missing" : "offline";
  // A browser never fetches a module again once it has failed, short of a reload.
  const retry = error instanceof TypeError ? () => location.reload() : refresh;
  return () => ({
    heading: t(`${topic}.heading`),
    body: [
      h("p", { class: "lead" }, t(`${topic}.text`)),
      actions(!missing && button(t("retry"), retry, "primary"), link("#", t("home.link"))),
    ],
  });
}

/** @type {Screen} */
const loadingScreen = () => ({ heading: t("loading.heading"), body: [h("p", { class: "busy" }, t("loading.text"))] });

let latest = 0;

async function route() {
  const turn = ++latest;
  /** @param {Screen} screen */
  const showIfLatest = (screen) => turn === latest && show(screen);
  const slow = setTimeout(() => showIfLatest(loadingScreen), LOADING_AFTER_MS);
  const screen = await pickScreen().catch(failureScreen);
  clearTimeout(slow);
  showIfLatest(screen);
}

async function startLanguages() {
  const select = /** @type {HTMLSelectElement} */ (document.getElementById("language"));
  const label = () => {
    select.value = document.documentElement.lang;
    select.ariaLabel = t("language");
  };
  await loadLanguage(preferredLanguage([...select.options].map((option) => option.value)));
  label();
  select.addEventListener("change", () => switchLanguage(select.value).then(redraw).finally(label));
}

takeCode();
addEventListener("popstate", takeCode);
await startLanguages();
addEventListener("popstate", route);
// A page restored from the back-forward cache may show a session that has since ended.
addEventListener("pageshow", (event) => event.persisted && location.reload());
await route();
