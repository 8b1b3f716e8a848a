// The form in which a voter with a letter types their code.

import { NoAnswer, compact } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { go } from "./navigation.js";
import { beginVisit, forgetVisit } from "./visit.js";
import { actions, codeField, form } from "./widgets.js";

export function codeForm() {
  const { element, input, setError } = codeField(t("code.label"), t("code.hint"));
  let checking = false;

  async function open() {
    if (checking) return;
    if (!input.value.trim()) return setError(t("code.missing"));
    setError("");
    checking = true;
    // Some people paste their whole link.
    const visit = beginVisit(compact(input.value.replace(/^.*#code=/, "")));
    try {
      if (visit.phase === "new") await visit.load();
      if (visit.outcome?.kind !== "bad-credential") return go("#ballot");
      forgetVisit();
      setError(t("code.wrong"));
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      setError(t("offline.text"));
    } finally {
      checking = false;
    }
  }

  return form({ class: "card" }, open, element, actions(h("button", { class: "primary" }, t("code.open"))));
}
