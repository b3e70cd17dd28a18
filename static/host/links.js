// The links tab: the audience's address, and personal links that the host can revoke.

import { el, fill, select } from "../common/dom.js";
import { dateAndTime } from "../common/format.js";
import { reaches } from "../common/patterns.js";
import { button, field, form, input, list, panel, toast } from "./controls.js";
import { remember } from "./credential.js";
import { roundOptions } from "./event.js";
import { explain } from "./refusals.js";
import { siteLinkFields } from "./site-link.js";
import { copyField, isLoopback, makeToken, publicRoot, withOptions, withToken } from "./sharing.js";

const ROLES = { submitter: "Scorekeeper", host: "Host", viewer: "Viewer" };
const ONLY_HERE = "⚠ These links work only on this computer. To reach phones, start the server with --event.";

function linkCard(desk, label, address) {
  const code = el("img.qr", { alt: `QR code: ${label}` });
  desk.client.request("POST", "/v1/qr", { body: { text: address }, as: "blob" }).then(
    (image) => (code.src = URL.createObjectURL(image)),
    (error) => code.replaceWith(explain(error)),
  );
  const open = el("a", { href: address, target: "_blank" }, "Open in a new tab");
  return el("div.card", {}, code, el("div.stack", {}, copyField(label, address).element, open));
}

const spectatorAddress = (desk) => `${publicRoot(desk)}b/${encodeURIComponent(desk.board.board)}`;

function audiencePanel(desk) {
  const address = spectatorAddress(desk);
  const warning = isLoopback(address) && el("p", {}, ONLY_HERE);
  const projector = (label, round) => copyField(label, withOptions(address, { kiosk: 1, round })).element;
  const links = el(
    "div.stack",
    {},
    linkCard(desk, "Link for spectators", address),
    projector("Link for a projector"),
    roundOptions(desk).map(([round, label]) => projector(`Projector: ${label.toLowerCase()}`, round)),
  );
  const isPrivate = el("p", {}, "This board is private. Make a Viewer link below.");
  desk.withSettings(["public"], () => {
    [isPrivate.hidden, links.hidden] = [desk.board.public, !desk.board.public];
  });
  return panel("For the audience", warning, isPrivate, links, siteLinkFields(desk, address));
}

function newLinkPanel(desk, made) {
  const [name, role] = [input({ required: true, dir: "auto" }), select(Object.entries(ROLES), "submitter")];

  async function make() {
    const holder = name.value.trim();
    const { token, id } = await makeToken(desk, role.value, holder);
    const console = `${publicRoot(desk)}host?${new URLSearchParams({ board: desk.board.board })}`;
    const address = withToken(role.value === "viewer" ? spectatorAddress(desk) : console, token);
    const advice = el("p.muted", {}, "Hand it over now: it is shown only once. Keep it off the stream.");
    fill(made, linkCard(desk, `Link for ${holder}`, address), advice);
    made.dataset.link = id;
    name.value = "";
    await desk.refresh();
  }

  const fields = el("div.pairs", {}, field("Who is it for?", name), field("Role", role));
  return panel("For your crew", form("Make link", make, fields), made);
}

/** Ends the link that this browser signed in with, as after it was seen on a stream, and stays signed in. */
async function replaceOwnLink(desk) {
  const { client, session } = desk;
  const { token } = await makeToken(
    desk,
    "host",
    session.name.replace(" (printed link)", ""),
    session.boards,
  );
  remember(token, session);
  await client.request("DELETE", `/v1/tokens/${encodeURIComponent(session.id)}`);
  location.reload();
}

function tokensPanel(desk, made) {
  function draw({ id, name, role, boards, expires_at: expiresAt }) {
    const isOwn = id === desk.session.id;
    const revoke = async () => {
      const outcome = isOwn ? "Only this browser stays signed in." : "It stops working at once.";
      if (!confirm(`Revoke the link of ${name}? ${outcome}`)) return;
      if (isOwn) return replaceOwnLink(desk);
      await desk.client.request("DELETE", `/v1/tokens/${encodeURIComponent(id)}`);
      toast("Link revoked.");
      await desk.refresh();
    };
    const facts = [
      ROLES[role] ?? role,
      boards.includes("*") && "every board",
      `until ${dateAndTime(expiresAt)}`,
      isOwn && "the link you are using",
    ];
    const note = el("small.muted", {}, facts.filter(Boolean).join(", "));
    const words = el("div.words", {}, el("strong", {}, el("bdi", {}, name)), note);
    return el("li", {}, words, button("Revoke", revoke, { class: "danger", "aria-label": `Revoke ${name}` }));
  }

  const links = list(draw, "None yet.", { guarded: true });
  desk.onRefresh(async () => {
    // A link made while the list is on its way is not in it, so only an earlier one can be judged revoked.
    const onShow = made.dataset.link;
    const { tokens } = await desk.client.request("GET", "/v1/tokens");
    links.show(tokens.filter(({ boards }) => reaches(boards, desk.board.board)));
    if (onShow === made.dataset.link && !tokens.some(({ id }) => id === onShow)) fill(made);
  });
  return panel("Links in use", links.element);
}

export function linksTab(desk) {
  const made = el("div.stack");
  return [audiencePanel(desk), newLinkPanel(desk, made), tokensPanel(desk, made)];
}
