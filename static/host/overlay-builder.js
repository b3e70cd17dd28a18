// The overlay tab: choose a look, see it live, and take its address or its launcher to OBS.

import { el, fill, select } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { button, download, field, input, panel } from "./controls.js";
import { roundOptions } from "./event.js";
import { launcher } from "./launcher.js";
import { recallChoices, saveChoices } from "./storage.js";
import { copyField, makeToken, publicRoot, withToken } from "./sharing.js";

const LAYOUTS = { tower: "Tower", ticker: "Ticker", player: "One player" };
const USUAL = { tower: { rows: 10, page: 0 }, ticker: { rows: 4, page: 8 }, player: {} };
const ADVICE =
  "In OBS, add a Browser source of 1920 × 1080 with this address. If OBS may start before the server, " +
  "download the launcher instead, and choose it as the source's “Local file”.";

export function overlayTab(desk) {
  const storedAs = `overlay.${desk.board.board}`;
  const stored = recallChoices(storedAs);
  // A private board's overlay needs a token, and it must not be the host's. It is offered while it is listed.
  let { link } = stored;
  let linkWorks = false;
  const controls = {
    round: select([["", "Overall"], ...roundOptions(desk)], ""),
    layout: select(Object.entries(LAYOUTS), "tower"),
    side: select(Object.entries({ left: "Left", right: "Right" }), "left"),
    rows: input({ type: "number", min: 1, max: 40, value: USUAL.tower.rows }),
    page: input({ type: "number", min: 0, value: USUAL.tower.page }),
    player: select(stored.player ? [[stored.player, stored.player]] : []),
    title: input({ dir: "auto" }),
    accent: input({ type: "color", value: "#2ee6c5" }),
  };
  for (const [name, control] of Object.entries(controls)) control.value = stored[name] ?? control.value;
  const fields = {
    round: field("Standings", controls.round),
    layout: field("Layout", controls.layout),
    side: field("Side", controls.side),
    rows: field("Rows", controls.rows),
    page: field("Seconds a page (0: top only)", controls.page),
    player: field("Player", controls.player),
    title: field("Title", controls.title),
    accent: field("Accent colour", controls.accent),
  };
  const address = copyField("Overlay address");
  const screen = el("div.screen");
  const output = el("div.stack", {}, screen, address.element, el("p.muted", {}, ADVICE));
  const authorize = button("Make a link for this private board", async () => {
    link = await makeToken(desk, "viewer", "Overlay");
    linkWorks = true;
    update();
  });

  function update() {
    const layout = controls.layout.value;
    const unused = { tower: ["player"], ticker: ["player", "side"], player: ["rows", "page"] }[layout];
    const query = new URLSearchParams();
    for (const [name, { value }] of Object.entries(controls)) {
      fields[name].hidden = unused.includes(name) || (name === "round" && !desk.round);
      if (value && !fields[name].hidden) query.set(name, name === "accent" ? value.slice(1) : value);
    }
    const token = !desk.board.public && linkWorks && link.token;
    const choices = Object.entries(controls).map(([name, { value }]) => [name, value]);
    saveChoices(storedAs, { ...Object.fromEntries(choices), link });
    const path = withToken(`overlay/${encodeURIComponent(desk.board.board)}?${query}`, token);
    output.hidden = !desk.board.public && !token;
    authorize.hidden = !output.hidden || Boolean(link);
    address.box.value = publicRoot(desk) + path;
    fill(screen, !output.hidden && el("iframe", { src: path, title: "Preview of the overlay" }));
    listPlayers();
  }

  controls.layout.onchange = () => {
    for (const [name, value] of Object.entries(USUAL[controls.layout.value])) controls[name].value = value;
  };
  let listed;
  function listPlayers() {
    const { roster } = desk;
    if (fields.player.hidden || listed === roster.lines) return;
    listed = roster.lines;
    const choices = [["", "Whoever leads"], ...listed.map((line) => [line.player, roster.label(line)])];
    const chosen = controls.player.value;
    if (!choices.some(([player]) => player === chosen)) choices.push([chosen, chosen]);
    fill(controls.player, [...select(choices, chosen).options]);
    controls.player.value = chosen;
  }

  async function checkLink() {
    const checked = link;
    if (!checked) return;
    const { tokens } = await desk.client.request("GET", "/v1/tokens");
    const works = tokens.some(({ id }) => id === checked.id);
    if (checked !== link || (works && linkWorks)) return;
    [link, linkWorks] = [works ? link : undefined, works];
    update();
  }

  desk.onRefresh(listPlayers);
  desk.onRefresh(checkLink);
  desk.withSettings(["title"], () => (controls.title.placeholder = titleOf(desk.board)));
  // The preview is a full-size picture scaled down, so it shows what a stream would.
  new ResizeObserver(() => screen.style.setProperty("--scale", screen.clientWidth / 1920)).observe(screen);
  const save = () =>
    download(`${desk.board.board}-overlay.html`, launcher(address.box.value, publicRoot(desk)));
  output.append(button("Download launcher", save));
  desk.withSettings(["public"], update);
  return panel(
    "Stream overlay",
    el("div.pairs", { onchange: update }, Object.values(fields)),
    authorize,
    output,
  );
}
