// Checks whether the ballot with a given receipt is in the box.

import { NoAnswer, Refusal, compact, electionPath, get } from "./api.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { visit } from "./visit.js";
import { actions, codeField, form, link, notice } from "./widgets.js";

/**
 * @param {string} electionId
 * @returns {Promise<import("./screen.js").Screen>}
 */
export async function receiptScreen(electionId) {
  const path = electionPath(electionId);
  /** @type {import("./api.js").Election} */
  const election = await get(path);
  const own = visit?.outcome?.election?.electionId === election.electionId && visit.outcome.receipt;

  return () => {
    const { element, input, setError } = codeField(t("receipt.label"), t("receipt.hint"));
    const answer = h("div", { role: "status" });
    input.value = own || "";
    input.addEventListener("input", () => fill(answer));

    async function check() {
      fill(answer);
      setError("");
      const receipt = compact(input.value);
      if (!receipt) return setError(t("receipt.malformed"));
      try {
        await get(`${path}/receipt/${receipt}`);
        if (receipt === compact(input.value)) fill(answer, notice("success", t("receipt.found")));
      } catch (error) {
        if (error instanceof Refusal) setError(t("receipt.notFound"));
        else if (error instanceof NoAnswer) setError(t("offline.text"));
        else throw error;
      }
    }

    return {
      heading: t("receipt.link"),
      context: election.name,
      body: [
        h("p", { class: "lead" }, t("receipt.lead")),
        form({ class: "card" }, check, element, answer, actions(h("button", { class: "primary" }, t("receipt.check")))),
        actions(own ? link("#ballot", t("home.toReceipt")) : link("#", t("home.link"))),
      ],
    };
  };
}
