// What the pages remember. A browser may refuse storage; voting then works, but does not survive a reload.

/**
 * @template T
 * @param {"sessionStorage" | "localStorage"} area
 * @param {string} name
 * @returns {Slot<T>}
 */
export function slot(area, name) {
  const key = `votum.${name}`;
  return {
    read() {
      try {
        return JSON.parse(window[area].getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        if (value === null) window[area].removeItem(key);
        else window[area].setItem(key, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

/**
 * @template T
 * @typedef {object} Slot
 * @property {() => T | null} read
 * @property {(value: T | null) => boolean} write null clears the slot; false if the browser refused
 */
