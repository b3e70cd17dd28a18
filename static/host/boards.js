// The console's first screen: the boards within reach, and a form for a new one.

import { boardPath } from "../common/address.js";
import { el } from "../common/dom.js";
import { roundPrefix, teamsBoard } from "../common/event.js";
import { boardsIn, grouped } from "../common/grouping.js";
import { reaches } from "../common/patterns.js";
import { randomId } from "../client.js";
import { deskAddress } from "./addresses.js";
import { boardList, readBoards } from "./board-list.js";
import { field, form, input, panel } from "./controls.js";
import { createEvent } from "./event.js";
import { newEventFields } from "./event-settings.js";
import { findPlayerPanel } from "./player-screen.js";
import { NEW_BOARD, settingsFields } from "./settings.js";

function slugOf(title) {
  const words = title
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, 40) ?? `board-${randomId().slice(0, 4)}`;
}

/** Whether any board would become a round, or the team standings, of an event called `name`. */
async function hasParts(client, name) {
  const firstAfter = async (after) =>
    (await client.request("GET", "/v1/boards", { query: { after, limit: 1 } })).boards[0]?.board ?? "";
  const [prefix, teams] = [roundPrefix(name), teamsBoard(name)];
  return (await firstAfter(prefix)).startsWith(prefix) || (await exists(client, teams));
}

const exists = (client, board) =>
  client.request("GET", boardPath(board)).then(Boolean, (error) => {
    if (error.code !== "unknown_board") throw error;
  });

function creationForm(account) {
  const { client, session } = account;
  const settings = settingsFields(NEW_BOARD);
  const rounds = newEventFields(settings.setForRound);
  /** The name under which this form has begun to make a board, and may go on after a failure. */
  let begun;
  const name = input({
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.:\\-]{0,63}",
    autocapitalize: "off",
  });
  const [pattern] = reaches(session.boards, "") ? ["*"] : session.boards;
  const suggest = () => (name.value = pattern.replace(/\*$/, slugOf(settings.title.value)));
  settings.title.addEventListener("input", suggest);
  name.oninput = () => settings.title.removeEventListener("input", suggest);

  async function create() {
    const body = { ...NEW_BOARD, ...settings.changes() };
    const counting = rounds.read();
    // PUT would quietly change a board of the same name.
    const isTaken = async () =>
      (await exists(client, name.value)) || (counting && (await hasParts(client, name.value)));
    if (name.value !== begun && (await isTaken()))
      throw new Error(`A board is already called “${name.value}”. Choose another short name.`);
    begun = name.value;
    if (counting) await createEvent(account, name.value, body, counting);
    else await client.request("PUT", boardPath(name.value), { body });
    location.assign(`${deskAddress(name.value)}&tab=players`);
  }

  const [title, ...others] = settings.elements;
  const hint = "Used in links: letters, digits and dashes.";
  return form("Create board", create, title, field("Short name", name, hint), rounds.elements, others);
}

/** For a link that is good, but not for the board in the address. */
export function otherBoardScreen({ session }, board) {
  const own = session.boards.map((pattern) => `“${pattern}”`).join(", ");
  const reason = `Your link is for ${own}, not for “${board}”. Ask the host for a link to this board.`;
  return [
    el("h1", {}, "Host console"),
    el("p.empty", { role: "status" }, reason, " ", el("a", { href: "host" }, "Go to your own")),
  ];
}

export async function boardsScreen(account) {
  const { isHost } = account;
  const { boards, families } = await readBoards(account);
  const items = grouped(boards, families);
  const desks = items.flatMap(boardsIn);
  if (!isHost && desks.length === 1) location.replace(deskAddress(desks[0].board));
  const search = isHost && boards.length > 0 && findPlayerPanel(account);
  return [
    el("h1", {}, "Host console"),
    el(
      "div.columns",
      {},
      el("div.stack", {}, search, panel("Your boards", boardList(items))),
      isHost && panel("New board", creationForm(account)),
    ),
  ];
}
