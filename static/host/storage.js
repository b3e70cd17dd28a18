// @ts-check
// What the console keeps in the browser. Where the browser blocks storage, things last until the page is left.

const CHOICES = "live.choices";

/** @param {"localStorage" | "sessionStorage"} kind */
function shelf(kind) {
  /** @type {Map<string, string | null>} */
  const unsaved = new Map();
  return {
    /** @param {string} key */
    get(key) {
      try {
        return unsaved.get(key) ?? window[kind].getItem(key);
      } catch {
        return null;
      }
    },
    /**
     * @param {string} key
     * @param {string | null} value Null removes the key.
     */
    set(key, value) {
      try {
        if (value === null) window[kind].removeItem(key);
        else window[kind].setItem(key, value);
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const inBrowser = shelf("localStorage");
export const inTab = shelf("sessionStorage");

const allChoices = () => JSON.parse(inBrowser.get(CHOICES) ?? "{}");

/**
 * What the host last chose in one form.
 * @param {string} form
 * @returns {Record<string, any>}
 */
export const recallChoices = (form) => allChoices()[form] ?? {};

/**
 * @param {string} form
 * @param {Record<string, unknown>} choices
 */
export function saveChoices(form, choices) {
  inBrowser.set(CHOICES, JSON.stringify({ ...allChoices(), [form]: choices }));
}

/** An overlay's choices hold a viewer's token, so they go when the host signs out. */
export const forgetChoices = () => inBrowser.set(CHOICES, null);
