// The overlay tab: choose a look, see it live, and take its address or its launcher to OBS.

import { read } from "../common/address.js";
import { USUAL_ACCENT } from "../common/branding.js";
import { el, fill, select, setText } from "../common/dom.js";
import { nounOf, titleOf } from "../common/format.js";
import { LAYOUTS, MOST_SECONDS } from "../overlay/layouts.js";
import { button, download, field, input, panel } from "./controls.js";
import { roundOptions } from "./event.js";
import { launcher } from "./launcher.js";
import { recallChoices, saveChoices } from "./storage.js";
import { copyField, makeToken, publicRoot, withToken } from "./sharing.js";

const MOST_TEAMS = 1000;
const ADVICE =
  "In OBS, add a Browser source of 1920 × 1080 with this address. If OBS may start before the server, " +
  "download the launcher instead, and choose it as the source's “Local file”.";

function keepInRange(control) {
  const { value, min, max } = control;
  if (value) control.value = Math.min(max, Math.max(min, Math.round(value)));
}

export function overlayTab(desk) {
  const storedAs = `overlay.${desk.board.board}`;
  const stored = recallChoices(storedAs);
  // A private board's overlay needs a token, and it must not be the host's. It is offered while it is listed.
  let { link } = stored;
  let linkWorks = false;
  // A title or a player is chosen for one kind of standings, and would be wrong on another.
  const { byStandings = {} } = stored;
  // Until a colour is picked here the overlay has none of its own, and follows the board's.
  let { ownAccent } = stored;
  const boardAccent = () => desk.board.accent ?? USUAL_ACCENT;
  let rankedTeams = [];
  const controls = {
    round: select([["", "Overall"], ...roundOptions(desk)], ""),
    layout: select(
      Object.entries(LAYOUTS).map(([name, { label }]) => [name, label]),
      "tower",
    ),
    side: select(Object.entries({ left: "Left", right: "Right" }), "left"),
    rows: input({ type: "number", min: 1, value: LAYOUTS.tower.rows }),
    page: input({ type: "number", min: 0, max: MOST_SECONDS, value: LAYOUTS.tower.seconds }),
    player: select(stored.player ? [[stored.player, stored.player]] : []),
    title: input({ dir: "auto" }),
    accent: input({ type: "color" }),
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
    controls.rows.max = LAYOUTS[layout].most;
    setText(fields.rows.firstChild, `Rows (up to ${controls.rows.max})`);
    for (const control of [controls.rows, controls.page]) keepInRange(control);
    controls.accent.value = ownAccent ?? boardAccent();
    byStandings[controls.round.value] = { title: controls.title.value, player: controls.player.value };
    for (const [name, { value }] of Object.entries(controls)) {
      fields[name].hidden = unused.includes(name) || (name === "round" && !desk.round);
      if (value && !fields[name].hidden) query.set(name, name === "accent" ? value.slice(1) : value);
    }
    if (!ownAccent) query.delete("accent");
    const token = !desk.board.public && linkWorks && link.token;
    const choices = Object.entries(controls).map(([name, { value }]) => [name, value]);
    saveChoices(storedAs, { ...Object.fromEntries(choices), link, byStandings, ownAccent });
    const path = withToken(`overlay/${encodeURIComponent(desk.board.board)}?${query}`, token);
    output.hidden = !desk.board.public && !token;
    authorize.hidden = !output.hidden || Boolean(link);
    address.box.value = publicRoot(desk) + path;
    fill(screen, !output.hidden && el("iframe", { src: path, title: "Preview of the overlay" }));
    listEntrants();
    readTeams().catch(() => {});
  }

  controls.layout.onchange = () => {
    const { rows, seconds } = LAYOUTS[controls.layout.value];
    [controls.rows.value, controls.page.value] = [rows, seconds];
  };
  controls.round.onchange = () => {
    const { title = "", player = "" } = byStandings[controls.round.value] ?? {};
    controls.title.value = title;
    listEntrants(player);
  };
  controls.accent.onchange = ({ target }) => {
    ownAccent = target.value === boardAccent() ? undefined : target.value;
  };

  /** The board on show, if its rows are teams. */
  function boardOfTeams() {
    const shown = controls.round.value === "teams" ? desk.teams : desk.board;
    return nounOf(shown) === "team" ? shown.board : null;
  }

  async function readTeams() {
    const board = boardOfTeams();
    if (!board || fields.player.hidden) return;
    const { entries } = await read(desk.client, { board }, "/top", { limit: MOST_TEAMS });
    rankedTeams = entries;
    listEntrants();
  }

  /** Teams that have yet to score are known from the roster. */
  function teamChoices() {
    const names = new Map(desk.roster.lines.filter(({ team }) => team).map(({ team }) => [team, team]));
    for (const { player, name } of rankedTeams) names.set(player, name || player);
    return [...names].sort(([, a], [, b]) => a.localeCompare(b, undefined, { numeric: true }));
  }

  let listed;
  function listEntrants(chosen = controls.player.value) {
    const { roster } = desk;
    const teams = boardOfTeams() && teamChoices();
    const wanted = teams ? JSON.stringify(teams) : roster.lines;
    if (wanted === listed && chosen === controls.player.value) return;
    listed = fields.player.hidden ? null : wanted;
    const entrants = listed ? (teams ?? roster.lines.map((line) => [line.player, roster.label(line)])) : [];
    const choices = [["", "Whoever leads"], ...entrants];
    if (!choices.some(([player]) => player === chosen)) choices.push([chosen, chosen]);
    setText(fields.player.firstChild, teams ? "Team" : "Player");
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

  desk.onRefresh(() => listEntrants());
  desk.onRefresh(readTeams);
  desk.onRefresh(checkLink);
  desk.withSettings(["title"], () => (controls.title.placeholder = titleOf(desk.board)));
  // The preview is a full-size picture scaled down, so it shows what a stream would.
  new ResizeObserver(() => screen.style.setProperty("--scale", screen.clientWidth / 1920)).observe(screen);
  const save = () =>
    download(`${desk.board.board}-overlay.html`, launcher(address.box.value, publicRoot(desk)));
  output.append(button("Download launcher", save));
  desk.withSettings(["public", "accent"], update);
  return panel(
    "Stream overlay",
    el("div.pairs", { onchange: update }, Object.values(fields)),
    authorize,
    output,
  );
}
