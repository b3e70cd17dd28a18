// @ts-check
// Sends a file's bytes as they are, which the client, with its JSON bodies, does not do.

import { LiveError } from "../client.js";

/**
 * Resolves to the answer's JSON, and fails as the client's requests do.
 * @param {string} path
 * @param {Blob} body
 * @param {{token: string, query: Record<string, any>, timeout: number}} options
 */
export async function upload(path, body, { token, query, timeout }) {
  const url = new URL(`.${path}`, location.href);
  url.search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)));
  const headers = { Authorization: `Bearer ${token}` };
  let response, answer;
  try {
    response = await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(timeout) });
    answer = await response.json();
  } catch {
    // A browser also refuses to send a file that was saved again after it was chosen.
    const message = "The server did not answer, or the file has changed since you chose it. Try again.";
    throw new LiveError({ code: "network", message, path: undefined, status: undefined });
  }
  if (!response.ok) throw new LiveError(answer.error);
  return answer;
}
