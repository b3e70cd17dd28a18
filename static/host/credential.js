// Where the console keeps its token. A tab keeps its own, and a new tab starts with the strongest that this
// browser has signed in with, so trying a scorekeeper's link never costs the host their own.

import { tokenIn } from "../common/address.js";
import { forgetChoices, inBrowser, inTab } from "./storage.js";

const OWN = "live.token";
const SIGNED_OUT = "";
/** A refused token is kept last, so that after a reload the console can still say why it no longer works. */
const STRONGEST_FIRST = [
  "live.token",
  "live.token.some-boards",
  "live.token.scorekeeper",
  "live.token.refused",
];
const [EVERY_BOARD, SOME_BOARDS, SCOREKEEPER, REFUSED] = STRONGEST_FIRST;

function keyFor({ role, boards }) {
  if (role === "submitter") return SCOREKEEPER;
  return boards.includes("*") ? EVERY_BOARD : SOME_BOARDS;
}

function keepAs(key, token) {
  for (const other of STRONGEST_FIRST) if (inBrowser.get(other) === token) inBrowser.set(other, null);
  inBrowser.set(key, token);
}

export function remember(token, session) {
  inTab.set(OWN, token);
  keepAs(keyFor(session), token);
}

export const markRefused = (token) => keepAs(REFUSED, token);

/** Signs out of this session and every weaker one. */
export function forget(session) {
  inTab.set(OWN, SIGNED_OUT);
  for (const key of STRONGEST_FIRST.slice(STRONGEST_FIRST.indexOf(keyFor(session)))) inBrowser.set(key, null);
  if (session.role !== "submitter") forgetChoices();
}

/** Takes a link's token out of the address bar, where a stream or a shared address would give it away. */
export function currentToken() {
  const token = tokenIn(location.hash) ?? inTab.get(OWN) ?? STRONGEST_FIRST.map(inBrowser.get).find(Boolean);
  if (token) inTab.set(OWN, token);
  history.replaceState(null, "", location.pathname + location.search);
  return token;
}
