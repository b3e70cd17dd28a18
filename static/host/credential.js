// Where the console keeps its token. A tab keeps its own, so that trying a scorekeeper's link does not sign the
// host out of theirs; a new tab starts with the last one used.

import { tokenIn } from "../common/address.js";

const KEY = "live.token";

export function remember(token) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, token);
}

export function forget() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}

/** Takes a link's token out of the address bar, where a stream or a shared address would give it away. */
export function currentToken() {
  const token = tokenIn(location.hash) ?? sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  if (token) remember(token);
  history.replaceState(null, "", location.pathname + location.search);
  return token;
}
