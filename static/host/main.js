// The console: signs in, then shows the list of boards, the desk of one, or the page of a player.

import { option, reloadOnNewToken, tokenIn } from "../common/address.js";
import { byId, el, fill, setText } from "../common/dom.js";
import { reaches } from "../common/patterns.js";
import { isLasting } from "../common/story.js";
import "../common/theme.js";
import { boardsScreen, otherBoardScreen } from "./boards.js";
import { field, form, input } from "./controls.js";
import { currentToken, forget, markRefused, remember } from "./credential.js";
import { deskScreen } from "./desk-screen.js";
import { playerScreen } from "./player-screen.js";
import { explain, NOT_VALID } from "./refusals.js";
import { ConsoleClient } from "./requests.js";

const TRY_AGAIN_AFTER = 2000;

async function screenFor(account) {
  const [board, player] = [option("board"), option("player")];
  if (player && account.isHost) return playerScreen(account, player);
  if (!board) return boardsScreen(account);
  return (reaches(account.session.boards, board) ? deskScreen : otherBoardScreen)(account, board);
}

async function signIn(token) {
  if (!/^[ -~]+$/.test(token)) throw new Error(NOT_VALID);
  const client = new ConsoleClient({ token });
  const session = await client.request("GET", "/v1/session");
  if (!["admin", "host", "submitter"].includes(session.role)) {
    throw new Error("This link is for watching. The console needs a host's or a scorekeeper's link.");
  }
  const isHost = session.role !== "submitter";
  const signOut = (error) => {
    client.close();
    markRefused(token);
    signInScreen(explain(error));
  };
  const account = { client, token, session, isHost, signOut };
  const screen = await screenFor(account);
  remember(token, session);
  byId("sign-out").onclick = () => {
    if (!confirm("Sign out? You will need your link to come back.")) return;
    forget(session);
    location.assign("host");
  };
  setText(byId("who"), session.name || (isHost ? "Host" : "Scorekeeper"));
  byId("sign-out").hidden = false;
  fill(byId("screen"), screen);
}

function signInScreen(problem) {
  const box = input({ type: "password", required: true });
  const hint =
    "The server prints a link when it is started with --event. Scorekeepers get theirs from the host.";
  const submit = async () => {
    const text = box.value.trim();
    await signIn(tokenIn(text.slice(text.indexOf("#"))) ?? text);
  };
  const sheet = form("Sign in", submit, field("Your link, or the admin key", box, hint));
  document.querySelector("dialog")?.close();
  setText(sheet.querySelector(".problem"), problem ?? "");
  setText(byId("who"), "");
  byId("sign-out").hidden = true;
  fill(byId("screen"), el("div.narrow.stack", {}, el("h1", {}, "Host console"), el("div.panel", {}, sheet)));
}

async function start(token) {
  try {
    await signIn(token);
  } catch (error) {
    if (isLasting(error)) {
      markRefused(token);
      return signInScreen(explain(error));
    }
    fill(byId("screen"), el("p.empty", { role: "status" }, "Waiting for the server…"));
    setTimeout(start, TRY_AGAIN_AFTER, token);
  }
}

reloadOnNewToken();

const token = currentToken();
if (token) start(token);
else signInScreen();
