// @ts-check
// The console's way to the server, on which every change is safe to repeat.
//
// A change carries a key. The server carries it out once, and gives each repeat the first answer. So one that gets
// no answer is sent again, and if that fails too, the next press of its button sends it with the same key.

import { Client, randomId } from "../client.js";
import { isLasting } from "../common/story.js";

const SENDINGS = 3;
const RESEND_AFTER = 500;
/** A score has an id of its own and is sent again by `submit`. The others change nothing. */
const WITHOUT_KEY = /\/(scores|friends|typed-score|qr)$/;

/** @typedef {{query?: Record<string, any>, body?: unknown, file?: Blob, as?: string, timeout?: number}} Options */

/** @param {Blob} [file] */
const fingerprintOf = (file) => (file instanceof File ? [file.name, file.size, file.lastModified] : file?.text());

export class ConsoleClient extends Client {
  /**
   * The latest change, while the server has not answered it. Any other change ends this: a ban that follows an
   * unban is a new ban.
   * @type {{request: string, key: string} | undefined}
   */
  #unanswered;

  /**
   * @param {string} method
   * @param {string} path
   * @param {Options} [options]
   * @returns {Promise<any>}
   */
  async request(method, path, options = {}) {
    const { query, body, file } = options;
    if (method === "GET" || query?.preview || WITHOUT_KEY.test(path)) return super.request(method, path, options);
    const request = JSON.stringify([method, path, query, body, await fingerprintOf(file)]);
    const change = this.#unanswered?.request === request ? this.#unanswered : { request, key: randomId() };
    const keyed = { ...options, query: { ...query, idempotency_key: change.key } };
    this.#unanswered = undefined;
    for (let sent = 1; ; sent++) {
      try {
        return await super.request(method, path, keyed);
      } catch (error) {
        if (isLasting(error)) throw error;
        if (sent === SENDINGS) {
          this.#unanswered = change;
          throw Object.assign(/** @type {Error} */ (error), { isSafeToRepeat: true });
        }
        await new Promise((resolve) => setTimeout(resolve, RESEND_AFTER));
      }
    }
  }
}
