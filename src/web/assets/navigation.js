// Moves between screens through the browser's history, so that Back and Forward work.

/** Draws whichever screen the address and the current state call for. */
export function refresh() {
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * @param {string} fragment
 * @param {string} [step] kept out of the address, which the browser's lasting history records
 */
export function go(fragment, step) {
  history.pushState(step, "", `/${fragment}`);
  refresh();
}

/**
 * Changes the address without drawing anything or leaving the old one behind the Back button.
 * @param {string} fragment
 */
export function rewrite(fragment) {
  history.replaceState(null, "", `/${fragment}`);
}
