// Links for other people's devices: their addresses, their tokens, and a box to copy one from.

import { el } from "../common/dom.js";
import { button, field, input, toast } from "./controls.js";
import { reachOf } from "./event.js";

const WEEK = 7 * 86400;

/** The server as other devices reach it, with a trailing slash. */
export const publicRoot = ({ session }) =>
  session.public_url?.replace(/\/?$/, "/") ?? new URL(".", location).href;

export const isLoopback = (address) => /^(localhost|127\..*|\[::1\])$/.test(new URL(address).hostname);

export const withToken = (address, token) => (token ? `${address}#token=${token}` : address);

/** An address with those of `options` that have a value. */
export function withOptions(address, options) {
  const query = String(new URLSearchParams(Object.entries(options).filter(([, value]) => value)));
  return query ? `${address}?${query}` : address;
}

/** A named token for this board. It lasts a week, or as long as the host's own if that is less. */
export function makeToken(desk, role, name, boards = reachOf(desk)) {
  return desk.client.request("POST", "/v1/tokens", { body: { role, name, boards, ttl: WEEK } });
}

export function copyField(label, address = "") {
  const box = input({ readonly: true, value: address, onfocus: () => box.select() });
  // The clipboard API does not exist on plain HTTP, which is how a LAN is served.
  const copy = () => {
    box.select();
    toast(document.execCommand("copy") ? "Copied." : "The link is selected: copy it from the box.");
  };
  return {
    box,
    element: el("div.copy", {}, field(label, box), button("Copy", copy, { "aria-label": `Copy: ${label}` })),
  };
}
