// The console's first screen: the boards within reach, and a form for a new one.

import { boardPath } from "../common/address.js";
import { el } from "../common/dom.js";
import { eventOf, isEvent, roundPrefix, teamsBoard } from "../common/event.js";
import { titleOf } from "../common/format.js";
import { randomId } from "../client.js";
import { field, form, input, list, panel } from "./controls.js";
import { reaches } from "./credential.js";
import { createEvent } from "./event.js";
import { newEventFields } from "./event-settings.js";
import { NEW_BOARD, settingsFields } from "./settings.js";

const deskAddress = (board) => `host?${new URLSearchParams({ board })}`;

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
  /** The name under which this form has made part of an event, and may go on. */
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
    if (counting) await createEvent(account, (begun = name.value), body, counting);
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
  const { client, session, isHost } = account;
  let boards = [];
  for (let after; after !== null;) {
    const page = await client.request("GET", "/v1/boards", { query: { after } });
    boards.push(...page.boards.filter(({ board }) => reaches(session.boards, board)));
    after = boards.length < 1000 ? page.next : null;
  }
  const events = boards.filter(isEvent);
  boards = boards.filter(({ board }) => !eventOf(board, events));
  if (!isHost && boards.length === 1) location.replace(deskAddress(boards[0].board));
  const link = (board) => el("a.choice", { href: deskAddress(board.board) }, el("bdi", {}, titleOf(board)));
  const links = list((board) => el("li", {}, link(board)), "No boards yet.");
  links.show(boards);
  return [
    el("h1", {}, "Host console"),
    el(
      "div.columns",
      {},
      panel("Your boards", links.element),
      isHost && panel("New board", creationForm(account)),
    ),
  ];
}
