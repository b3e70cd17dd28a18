// A page's options, which live in its address. The token is in the fragment, which no server sees.

export const option = (name) => new URLSearchParams(location.search).get(name) || undefined;

export const flag = (name) => !["0", "false", null].includes(new URLSearchParams(location.search).get(name));

export function numberOption(name, { fallback, min, max }) {
  const value = Math.round(Number(option(name)));
  return Number.isNaN(value) ? fallback : Math.min(max, Math.max(min, value));
}

/** This page's address with some options changed; an empty value removes one. */
export function addressWith(changes) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url;
}

export const tokenIn = (fragment) => new URLSearchParams(fragment.slice(1)).get("token") || undefined;

/** Opening another link in the same tab may change only the fragment, which by itself loads nothing. */
export function reloadOnNewToken() {
  addEventListener("hashchange", () => tokenIn(location.hash) && location.reload());
}

/** The ranking that a spectator page or an overlay shows: the audience's, whoever's browser it is in. */
export function publicScope() {
  const board = decodeURIComponent(location.pathname.split("/").pop());
  const [window, period, group, cohort_of] = ["window", "period", "group", "cohort_of"].map(option);
  return { board, window, period, group, cohort_of, audience: "public" };
}

export const boardPath = (board, rest = "") => `/v1/boards/${encodeURIComponent(board)}${rest}`;

export function read(client, { board, ...scope }, route, query) {
  return client.request("GET", boardPath(board, route), { query: { ...scope, ...query } });
}
