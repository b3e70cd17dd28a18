// @ts-check
// The desk of the board in the address. If that is an event, it also follows the teams and keeps a desk for
// the open round: the running one, unless a host has opened another.

import { addressWith, option } from "../common/address.js";
import { isEvent, teamsBoard } from "../common/event.js";
import { reaches } from "../common/patterns.js";
import { watchStory } from "../common/story.js";
import { Desk } from "./desk.js";
import { roundsOf } from "./event.js";

/** @import { Board } from "../common/types.js" */

/**
 * @typedef {object} Listeners
 * @property {() => void} onChange Some board's settings or status have changed, or another round is open.
 * @property {(tab: string) => void} onTab
 * @property {(error: any) => void} onError
 */

export class EventDesk extends Desk {
  /** Where scores go. It is null until the round's settings have come. @type {any} */
  round = null;
  /** The settings of the team standings, if there are any. @type {Board | null} */
  teams = null;
  /** The round that a request to start the next one named, while the server has not answered it. */
  unansweredRound = null;
  /** @type {any} */
  #account;
  /** @type {Listeners} */
  #listeners;
  #wanted = "";
  #stopRound = () => {};
  #knowsTeams = false;
  /** @type {(() => void) | undefined} */
  #stopTeams;

  /**
   * @param {any} account
   * @param {string} name
   * @param {Listeners} listeners
   */
  constructor(account, name, listeners) {
    super(account, name, () => this.#update());
    this.#account = account;
    this.#listeners = listeners;
    this.#watch(name, listeners.onError, (board) => (this.board = board));
  }

  /** Whether all the settings that the tabs need have come. */
  get isReady() {
    return Boolean(this.board && (!isEvent(this.board) || (this.round && this.#knowsTeams)));
  }

  /**
   * @param {string | null} name Null, like the running round's name, means whichever round is running.
   * @param {string} [tab]
   */
  openRound(name, tab) {
    history.replaceState(null, "", addressWith({ round: name === this.#event.current ? "" : name }));
    this.#update();
    if (tab) this.#listeners.onTab(tab);
  }

  /** @returns {Board} */
  get #event() {
    return /** @type {any} */ (this.board);
  }

  /**
   * @param {string} board
   * @param {(error: any) => void} onError
   * @param {(board: any) => void} keep
   */
  #watch(board, onError, keep) {
    const onBoard = (/** @type {Board} */ settings) => {
      keep(settings);
      this.#update();
      for (const desk of [this, this.round]) desk?.refresh();
    };
    const scope = { board, window: undefined, group: undefined };
    return watchStory(this.#account.client, scope, { onBoard, onError, onEvent: undefined });
  }

  #update() {
    if (this.board && isEvent(this.board)) {
      this.#followTeams();
      this.#followRound();
    }
    this.#listeners.onChange();
  }

  #followTeams() {
    const name = teamsBoard(this.#event.board);
    if (!reaches(this.#account.session.boards, name)) this.#knowsTeams = true;
    if (this.#knowsTeams || this.#stopTeams) return;
    const keep = (/** @type {Board | null} */ board) => ([this.teams, this.#knowsTeams] = [board, true]);
    const onError = (/** @type {any} */ error) => {
      if (error.code !== "unknown_board") return;
      keep(null);
      this.#update();
    };
    this.#stopTeams = this.#watch(name, onError, keep);
  }

  #followRound() {
    const { current = "" } = this.#event;
    const opened = option("round");
    const name = opened && roundsOf(this).includes(opened) ? opened : current;
    // A score that is half typed belongs to the round in which it was begun.
    if (name === this.#wanted || this.round?.isTyping()) return;
    this.#wanted = name;
    this.#stopRound();
    const onError = (/** @type {any} */ error) => this.round || this.#listeners.onError(error);
    this.#stopRound = this.#watch(name, onError, (board) => {
      if (this.round?.board.board !== name) {
        this.round?.close();
        this.round = Object.assign(new Desk(this.#account, name, () => this.#update()), { event: this });
      }
      this.round.board = board;
    });
  }
}
