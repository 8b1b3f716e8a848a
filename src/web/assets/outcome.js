// The screens on which a visit stops: the receipt, or the reason why there is no ballot.
// None shows the choice, so none can serve as proof of it.

import { compact } from "./api.js";
import { codeForm } from "./code-form.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { go, refresh } from "./navigation.js";
import { forgetVisit } from "./visit.js";
import { actions, button, link, notice, schedule } from "./widgets.js";

/** @import { Election } from "./api.js" */
/** @import { Page } from "./screen.js" */
/** @import { Outcome, Visit } from "./visit.js" */

/** @param {Visit} visit */
export function leave(visit) {
  forgetVisit();
  go(visit.electionId ? "#elections" : "");
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 * @returns {Page}
 */
export function outcomePage(visit, { kind, election, receipt, discarded }) {
  const member = Boolean(visit.electionId);
  const finish = button(t(member ? "outcome.toElections" : "outcome.finish"), () => leave(visit));
  if (election && receipt) {
    return {
      heading: t(discarded ? "cast.earlierHeading" : "cast.heading"),
      context: election.name,
      look: "success",
      body: [
        discarded && notice("warning", t("cast.earlier")),
        h("p", { class: "lead" }, t("cast.text")),
        receiptCard(election, receipt),
        actions(finish),
      ],
    };
  }

  const topic = kind === "bad-credential" && member ? "bad-sign-in" : kind;
  const checkAgain = () => {
    visit.phase = "new";
    refresh();
  };
  return {
    heading: t(`${topic}.heading`),
    context: election?.name,
    body: [
      discarded && notice("warning", t("outcome.discarded")),
      h("p", { class: "lead" }, t(`${topic}.text`)),
      election && (kind === "not-open" || kind === "closed") && schedule(election),
      topic === "bad-credential"
        ? codeForm()
        : actions(
            kind === "not-open" && button(t("not-open.check"), checkAgain, "primary"),
            finish,
            election?.published && link(`#results=${election.electionId}`, t("results.link")),
            election && kind === "already-voted" && link(`#receipt=${election.electionId}`, t("receipt.link")),
          ),
    ],
  };
}

/**
 * @param {Election} election
 * @param {string} receipt
 */
function receiptCard(election, receipt) {
  const grouped = compact(receipt).replace(/.{4}(?=.)/g, "$&-");
  const check = `#receipt=${election.electionId}`;
  const file = t("cast.file", { election: election.name, receipt: grouped, address: `${location.origin}/${check}` });
  const href = `data:text/plain;charset=utf-8,${encodeURIComponent(file)}`;
  return h(
    "section",
    { class: "card" },
    h("h2", {}, t("cast.receipt")),
    h("p", { class: "receipt code", translate: "no" }, grouped),
    h("p", { class: "hint" }, t("cast.receiptHint")),
    actions(
      h("a", { class: "button primary", href, download: "votum-receipt.txt" }, t("cast.save")),
      button(t("cast.print"), () => print()),
      link(check, t("cast.check")),
    ),
  );
}
