// @ts-check
// Webhooks: a board's news as messages in Discord or Slack, or as JSON for the host's own program.

import { randomId } from "../client.js";
import { el, fill, select } from "../common/dom.js";
import { counted, dateAndTime } from "../common/format.js";
import { reaches } from "../common/patterns.js";
import { button, checkbox, field, form, input, list, panel, toast } from "./controls.js";
import { reachOf } from "./event.js";
import { copyField } from "./sharing.js";

/**
 * @typedef {object} Webhook
 * @property {string} name
 * @property {string} url
 * @property {string[]} types With none, it is sent all.
 * @property {string[]} boards
 * @property {keyof typeof FORMATS} format
 * @property {keyof typeof STATES} state
 * @property {number} waiting
 *
 * @typedef {{type: string, at: string, ok: boolean, status: number | null, error: string | null}} Delivery
 */

const FORMATS = { discord: "Discord", slack: "Slack", json: "JSON" };
const STATES = {
  active: "",
  failing: "failing, and will be tried again",
  gone: "stopped: the receiver says that this address is gone",
  revoked: "stopped: the link that made it was revoked",
};
const NEWS = [
  { label: "A new leader", types: ["leader.changed"], isUsual: true },
  { label: "A leading player is passed", types: ["player.overtaken"], isUsual: false },
  { label: "A freeze or a thaw", types: ["board.frozen", "board.thawed"], isUsual: true },
  { label: "Final results of a period", types: ["period.final", "period.revised"], isUsual: true },
  { label: "A held score, which the audience cannot see", types: ["score.held"], isUsual: false },
];
/** The server tells of changes of place only on a board that has `notify`. */
const NEED_NOTIFY = ["leader.changed", "player.overtaken"];
const NOTIFY = { top: 3 };
const DELIVERIES_SHOWN = 10;
const WHERE =
  "In Discord: a channel's settings, Integrations, Webhooks. In Slack: an app's Incoming Webhooks.";

/** @param {string} name */
const pathOf = (name, rest = "") => `/v1/webhooks/${encodeURIComponent(name)}${rest}`;

/** The rest of the address lets anyone post to the channel, so it stays off the screen. @param {Webhook} webhook */
const labelOf = ({ format, url }) => `${FORMATS[format]} at ${new URL(url).host}`;

/** @param {Delivery} delivery */
const outcomeOf = ({ ok, status, error }) => (ok ? "delivered" : `failed. ${error ?? status}`);

/** @param {any} desk */
function newWebhookForm(desk) {
  const format = select(Object.entries(FORMATS), "discord");
  const url = input({ type: "url", required: true, placeholder: "https://" });
  const boxes = NEWS.map(({ isUsual }) => input({ type: "checkbox", checked: isUsual }));
  const made = el("div.stack");
  // The name changes only after a success, so pressing again after a lost answer makes no second webhook.
  let name = randomId();

  async function add() {
    const types = NEWS.flatMap((news, i) => (boxes[i].checked ? news.types : []));
    if (!types.length) throw new Error("Tick at least one kind of news.");
    const body = { url: url.value.trim(), format: format.value, types, boards: reachOf(desk) };
    const { secret } = await desk.client.request("PUT", pathOf(`console-${name}`), { body });
    if (!desk.board.notify && types.some((type) => NEED_NOTIFY.includes(type)))
      await desk.call("PUT", "", { body: { notify: NOTIFY } });
    const advice = el("p.muted", {}, "Your program checks signatures with it. It is shown only once.");
    fill(made, body.format === "json" && [copyField("Signing secret", secret).element, advice]);
    [name, url.value] = [randomId(), ""];
    toast("Webhook added. Press Test to try it.");
    await desk.refresh();
  }

  const ticks = NEWS.map(({ label }, i) => checkbox(label, boxes[i]));
  const news = el("fieldset", {}, el("legend", {}, "Tell of"), ticks);
  const sheet = form(
    "Add webhook",
    add,
    field("Send to", format),
    field("Webhook address", url, WHERE),
    news,
  );
  return el("details", {}, el("summary", {}, "New webhook"), el("div.stack", {}, sheet, made));
}

/** @param {any} desk */
export function webhooksPanel(desk) {
  const { client } = desk;
  /** The webhooks whose deliveries are on show. @type {Set<string>} */
  const opened = new Set();

  /** @param {Webhook} webhook */
  async function test({ name }) {
    const delivery = await client.request("POST", pathOf(name, "/test"), { timeout: 30_000 });
    toast(delivery.ok ? "The test was delivered." : `⚠ The test ${outcomeOf(delivery)}`);
    await desk.refresh();
  }

  /** @param {Webhook} webhook */
  async function restart({ name, url, types, boards, format }) {
    const { secret } = await client.request("PUT", pathOf(name), { body: { url, types, boards, format } });
    fill(newSecret, format === "json" && copyField("Signing secret from now on", secret).element);
    await desk.refresh();
  }

  /** @param {Webhook} webhook */
  async function remove(webhook) {
    if (!confirm(`Delete the webhook to ${labelOf(webhook)}? What it has yet to send is dropped.`)) return;
    await client.request("DELETE", pathOf(webhook.name));
    toast("Webhook deleted.");
    await desk.refresh();
  }

  /** @param {Webhook & {deliveries?: Delivery[]}} webhook */
  function drawDeliveries({ name, deliveries }) {
    const lines = (deliveries ?? []).map((delivery) => {
      const news = NEWS.find(({ types }) => types.includes(delivery.type))?.label ?? "A test";
      return el("p", {}, `${dateAndTime(delivery.at)}. ${news}: ${outcomeOf(delivery)}`);
    });
    const summary = el("summary", {}, "Last deliveries");
    const fold = el("details.deliveries", { open: opened.has(name) }, summary, lines);
    if (deliveries?.length === 0) fold.append(el("p", {}, "None yet."));
    fold.ontoggle = () => {
      opened[fold.open ? "add" : "delete"](name);
      desk.refresh();
    };
    return fold;
  }

  /** @param {Webhook} webhook */
  function draw(webhook) {
    const { types, state, waiting } = webhook;
    const label = labelOf(webhook);
    const news = NEWS.filter((each) => each.types.some((type) => types.includes(type)));
    const facts = news.map((each) => each.label).join(" · ") || "All news";
    const trouble = [STATES[state], waiting > 0 && `${counted(waiting, "message")} waiting`].filter(Boolean);
    /**
     * @param {string} verb
     * @param {(webhook: Webhook) => unknown} action
     * @param {string} [className]
     */
    const control = (verb, action, className) =>
      button(verb, () => action(webhook), { class: className, "aria-label": `${verb} ${label}` });
    const isStopped = state === "gone" || state === "revoked";
    return el(
      "li",
      {},
      el(
        "div.words",
        {},
        el("strong", {}, label),
        el("small.muted", {}, facts),
        trouble.length > 0 && el(STATES[state] ? "small.problem" : "small.muted", {}, trouble.join("; ")),
      ),
      el(
        "div.buttons",
        {},
        isStopped ? control("Restart", restart) : control("Test", test),
        control("Delete", remove, "danger"),
      ),
      drawDeliveries(webhook),
    );
  }

  /** @param {Webhook} webhook */
  async function withDeliveries(webhook) {
    if (!opened.has(webhook.name)) return webhook;
    const { deliveries } = await client.request("GET", pathOf(webhook.name, "/deliveries"));
    return { ...webhook, deliveries: deliveries.slice(0, DELIVERIES_SHOWN) };
  }

  const webhooks = list(draw, "None yet.", { guarded: true });
  const newSecret = el("div");
  desk.onRefresh(async () => {
    /** @type {{webhooks: Webhook[]}} */
    const all = await client.request("GET", "/v1/webhooks");
    const own = all.webhooks.filter(({ boards }) => reaches(boards, desk.board.board));
    webhooks.show(await Promise.all(own.map(withDeliveries)));
  });
  const advice = el("p.muted", {}, "Post the news to a Discord or Slack channel, or to your own program.");
  return panel("Webhooks", advice, webhooks.element, newSecret, newWebhookForm(desk));
}
