// The links tab: the audience's address, and personal links that the host can revoke.

import { el, fill, select } from "../common/dom.js";
import { dateAndTime } from "../common/format.js";
import { button, field, form, input, list, panel, toast } from "./controls.js";
import { copyField, isLoopback, makeToken, publicRoot, withToken } from "./sharing.js";

const ROLES = { submitter: "Scorekeeper", host: "Host", viewer: "Viewer" };
const ONLY_HERE = "⚠ These links work only on this computer. To reach phones, start the server with --event.";

function linkCard(desk, label, address) {
  const code = el("img.qr", { alt: `QR code: ${label}` });
  desk.client.request("POST", "/v1/qr", { body: { text: address }, as: "blob" }).then(
    (image) => (code.src = URL.createObjectURL(image)),
    (error) => code.replaceWith(error.message),
  );
  const open = el("a", { href: address, target: "_blank" }, "Open in a new tab");
  return el("div.card", {}, code, el("div.stack", {}, copyField(label, address).element, open));
}

const spectatorAddress = (desk) => `${publicRoot(desk)}b/${encodeURIComponent(desk.board.board)}`;

function audiencePanel(desk) {
  const address = spectatorAddress(desk);
  const warning = isLoopback(address) && el("p", {}, ONLY_HERE);
  if (!desk.board.public) {
    return panel(
      "For the audience",
      warning,
      el("p", {}, "This board is private. Make a Viewer link below."),
    );
  }
  const kiosk = copyField("Link for a projector", `${address}?kiosk=1`).element;
  return panel("For the audience", warning, linkCard(desk, "Link for spectators", address), kiosk);
}

function newLinkPanel(desk) {
  const [name, role] = [input({ required: true, dir: "auto" }), select(Object.entries(ROLES), "submitter")];
  const made = el("div.stack");

  async function make() {
    const holder = name.value.trim();
    if (!holder) throw new Error("Type a name, so that you can tell this link from the others.");
    const { token } = await makeToken(desk, role.value, holder);
    const console = `${publicRoot(desk)}host?${new URLSearchParams({ board: desk.board.board })}`;
    const address = withToken(role.value === "viewer" ? spectatorAddress(desk) : console, token);
    const advice = el("p.muted", {}, "Hand it over now: it is shown only once. Keep it off the stream.");
    fill(made, linkCard(desk, `Link for ${holder}`, address), advice);
    name.value = "";
    await desk.refresh();
  }

  const fields = el("div.pairs", {}, field("Who is it for?", name), field("Role", role));
  return panel("For your crew", form("Make link", make, fields), made);
}

function tokensPanel(desk) {
  function draw({ id, name, role, expires_at: expiresAt }) {
    const revoke = async () => {
      if (!confirm(`Revoke the link of ${name}? It stops working at once.`)) return;
      await desk.client.request("DELETE", `/v1/tokens/${encodeURIComponent(id)}`);
      toast("Link revoked.");
      await desk.refresh();
    };
    const note = el("small.muted", {}, `${ROLES[role] ?? role}, until ${dateAndTime(expiresAt)}`);
    const words = el("div.words", {}, el("strong", {}, el("bdi", {}, name)), note);
    return el("li", {}, words, button("Revoke", revoke, { class: "danger", "aria-label": `Revoke ${name}` }));
  }

  const links = list(draw, "None yet.");
  desk.onRefresh(async () => {
    const { tokens } = await desk.client.request("GET", "/v1/tokens");
    links.show(
      tokens.filter(({ id, boards }) => id !== desk.session.id && boards.includes(desk.board.board)),
    );
  });
  return panel("Links in use", links.element);
}

export const linksTab = (desk) => [audiencePanel(desk), newLinkPanel(desk), tokensPanel(desk)];
