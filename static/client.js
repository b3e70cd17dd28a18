// A client for live, in browsers and Node: views that stay up to date, and submissions that are safe to retry.
// It imports nothing, so a game can load it from the server or keep a copy. See docs/javascript-client.md.
// Its types are in clients/js/client.d.ts.

const LONGEST_TIMER = 2 ** 31 - 1;
const NEEDS_NEW_TOKEN = ["token_expired", "token_revoked", "unauthorized"];
const NEVER_SUCCEEDS = ["invalid", "too_large"];
const WORTH_RESENDING = ["network", "unavailable", "rate_limited"];
const MOST_QUEUED = 10_000;
/** The largest prime of seven hexadecimal digits. */
const CHECK_PRIME = 268_435_399n;
// Not written inside `new URL`, where bundlers would take the server's address for a file to bundle.
const MODULE_URL = import.meta.url;

/** A refusal. `code` is one of the server's, or "network" if it could not be reached. */
export class LiveError extends Error {
  constructor({ code, message, field, reason, limit, retry_after: retryAfter = 0, status, path }) {
    super(message);
    Object.assign(this, { name: "LiveError", code, field, reason, limit, retryAfter, status, path });
  }
}

/** The view that results from a diff. Neither argument is changed. */
export function applyDiff(view, { remove = [], put = [], ...fields }) {
  const dropped = new Set([...remove, ...put.map((row) => row.player)]);
  const rows = view.rows.filter((row) => !dropped.has(row.player));
  for (const { index, ...row } of put) rows.splice(index, 0, row);
  return { ...view, ...fields, rows };
}

/** A view's rows, each with the rank that the server gave it, and in a league's cohort the zone. */
export function ranked({ rows, first, ranks, zones, estimated, rank_range, percentile }) {
  const estimate = estimated ? { estimated, rank_range, percentile } : {};
  return rows.map((row, i) => ({
    rank: ranks?.[i] ?? first + i,
    ...(zones && { zone: zones[i] }),
    ...estimate,
    ...row,
  }));
}

/** "1,234" for an exact rank, and "≈4,100,000 (top 4%)" for an estimated one. */
export function formatRank({ rank, estimated, percentile }, locale) {
  if (!estimated) return rank.toLocaleString(locale);
  const about = `≈${rank.toLocaleString(locale, { maximumSignificantDigits: 3 })}`;
  if (percentile == null) return about;
  const share = Math.max(Number((100 - percentile).toFixed(6)), 0.1);
  return `${about} (top ${share.toLocaleString(locale, { maximumFractionDigits: share < 1 ? 1 : 0 })}%)`;
}

/** 128 random bits as text. Unlike crypto.randomUUID, this exists on plain HTTP too. */
export function randomId() {
  return hex(crypto.getRandomValues(new Uint8Array(16)));
}

function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A guest's secret as a code that a person can type. The manual gives the format. */
function codeOf(secret) {
  const digits = /^[0-9a-f]{32}$/.test(secret) ? `1${secret}` : `2${hex(new TextEncoder().encode(secret))}`;
  const check = (BigInt(`0x${digits}`) % CHECK_PRIME).toString(16).padStart(7, "0");
  return (digits + check).toUpperCase().replace(/.{5}(?=.)/g, "$&-");
}

function secretIn(code) {
  const typed = code.toUpperCase().replace(/[^0-9A-Z]/g, "");
  const digits = typed.replaceAll("O", "0").replace(/[IL]/g, "1");
  const body = digits.slice(1, -7);
  const bytes = Uint8Array.from(body.match(/../g) ?? [], (pair) => parseInt(pair, 16));
  const secret = digits[0] === "1" ? body.toLowerCase() : new TextDecoder().decode(bytes);
  if (codeOf(secret).replaceAll("-", "") === digits) return secret;
  throw new LiveError({ code: "invalid", message: "The recovery code is mistyped or incomplete." });
}

/** Milliseconds to wait: random, so that clients which failed together do not return together. */
function backoff(failures, error) {
  const ceiling = Math.min(500 * 2 ** failures, 5000);
  return (error?.retryAfter ?? 0) * 1000 + ceiling * (0.2 + 0.8 * Math.random());
}

/** What a JWT says of itself; nothing for any other credential. */
function claimsOf(token) {
  try {
    const bytes = atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
  } catch {
    return {};
  }
}

/** Milliseconds until a JWT expires; NaN for any other credential. */
function lifeLeft(token) {
  return claimsOf(token).exp * 1000 - Date.now();
}

/** The player that a token stands for, if it is a player's. */
function playerOf(token) {
  const { role, sub } = claimsOf(token);
  return role === "player" ? String(sub) : undefined;
}

function requirePlayer(token) {
  const player = playerOf(token);
  if (player) return player;
  throw new LiveError({ code: "invalid", message: "player is missing, and the token is not a player's" });
}

function boardPath(board, route = "") {
  return `/v1/boards/${encodeURIComponent(board)}${route}`;
}

/** Node has no `reportError`. */
function report(error) {
  (globalThis.reportError ?? console.error)(error);
}

/** Calls the application, so that its exceptions reach the console and not the client's own logic. */
function tell(listener, value) {
  try {
    listener?.(value);
  } catch (error) {
    report(error);
  }
}

/** Passes what `action` gives to `next`, or calls `failed`. It waits only if `action` gives a promise. */
function attempt(action, next, failed) {
  let result;
  try {
    result = action();
  } catch {
    return failed();
  }
  return typeof result?.then === "function" ? Promise.resolve(result).then(next, failed) : next(result);
}

/** Runs `action` while no other tab has the lock of this name. Plain HTTP and some frames have no locks. */
async function exclusively(name, action) {
  let started;
  try {
    await navigator.locks.request(name, () => (started = Promise.resolve(action())));
  } catch {
    // An error of `action` itself is thrown again below.
  }
  return started ?? action();
}

/** Resolves to the lowest number that no other tab has under this name, and keeps it until `released` resolves. */
function takeNumber(name, released, number = 1) {
  return new Promise((resolve, reject) => {
    const take = (lock) => {
      resolve(lock ? number : takeNumber(name, released, number + 1));
      return lock && released;
    };
    navigator.locks.request(`${name} ${number}`, { ifAvailable: true }, take).catch(reject);
  });
}

/** One text that outlasts the page. What a blocked or full storage refuses is kept in memory instead. */
class Stored {
  saved = true;
  #storage;
  #key;
  #text = null;
  #wasRead = false;
  /** The end of the latest update. It is undefined for as long as the storage has answered at once. */
  #turn;

  constructor(storage, key) {
    this.#storage = storage;
    this.#key = key;
  }

  /** An asynchronous storage cannot be asked now, so its text is that of the latest update. */
  get text() {
    if (!this.#turn) this.refresh();
    return this.#text;
  }

  refresh() {
    return this.update((text) => text);
  }

  /**
   * Reads the text and saves what `edit` makes of it. With a synchronous storage that is done on return.
   * Otherwise updates take turns, with those of other tabs too, and each gives a promise of its end.
   */
  update(edit) {
    const step = () => this.#load(() => this.#save(edit(this.#text)));
    return (this.#turn = this.#turn ? this.#turn.then(() => exclusively(this.#key, step)) : step());
  }

  // Where storage is blocked, even naming `localStorage` throws.
  get #place() {
    return this.#storage ?? globalThis.localStorage;
  }

  #load(next) {
    if (!this.saved) return next();
    const take = (text) => {
      [this.#text, this.#wasRead] = [text ?? null, true];
      return next();
    };
    return attempt(() => this.#place.getItem(this.#key), take, next);
  }

  #save(text) {
    if (text === this.#text) return;
    this.#text = text;
    const note = (saved) => void (this.saved = saved);
    // A storage that could not be read may still hold a guest's secret or scores, which a write would destroy.
    if (!this.#wasRead) return note(false);
    return attempt(
      () => this.#place.setItem(this.#key, text),
      () => note(true),
      () => note(false),
    );
  }
}

/** A queue's state from its saved text. Without one, or with a damaged one, the queue starts anew. */
function queueIn(text) {
  try {
    const state = JSON.parse(text);
    if (Array.isArray(state.items)) return { newest: {}, ...state };
  } catch {
    // No score can be recovered from such a text.
  }
  return { source: randomId(), sequence: 0, items: [], newest: {} };
}

/** What tells a queue's item from every other. */
function idOf({ submission }) {
  return `${submission.source} ${submission.sequence}`;
}

/**
 * Scores that wait in storage until the server has answered for them. The server ignores a `sequence` that is
 * not above the last one from the same `source`, so they must leave in order, one at a time.
 *
 * Other tabs share the saved state, so it is read again before every change. What `localStorage` gives may
 * still be a moment old, even under a lock. So each open tab has a source of its own, and the state holds the
 * `newest` sequence that it has taken from each. That tells a score that was written over from one that was sent.
 */
class Queue {
  #client;
  #stored;
  #onSettled;
  #knownPlayer;
  #later;
  /** Id → an item added on this page, and the function that resolves its promise. */
  #awaited = new Map();
  /** How many added scores still wait for their turn at an asynchronous storage. */
  #adding = 0;
  /** Ends this tab's source. Later visits use it again, since the server remembers few sources of a player. */
  #tab = "";
  #lastSequence = 0;
  #sending = Promise.resolve();
  #trying = false;

  constructor(client, { storage, key, onSettled, knownPlayer, later }) {
    this.#client = client;
    this.#stored = new Stored(storage, key);
    this.#onSettled = onSettled;
    this.#knownPlayer = knownPlayer;
    this.#later = later;
    const closed = new Promise((resolve) => {
      client.addEventListener("status", () => client.status === "closed" && resolve());
    });
    takeNumber(key, closed).then(
      (number) => (this.#tab = `-${number}`),
      () => {}, // Without locks, the tabs share a source.
    );
    const hearOtherTab = (event) => event.key === key && this.#awaited.size > 0 && this.#change();
    globalThis.addEventListener?.("storage", hearOtherTab);
    closed.then(() => globalThis.removeEventListener?.("storage", hearOtherTab));
    this.#change();
    this.#sendSoon();
  }

  get length() {
    return this.#read().items.length + this.#adding;
  }

  /** False while storage is blocked or full: the queue then lasts only as long as the page. */
  get saved() {
    return this.#stored.saved;
  }

  /** Saves a score at once. The promise gives its outcome, however late, and never rejects. */
  add(board, submission) {
    if (!/^[A-Za-z0-9][\w.:-]{0,63}$/.test(board)) {
      throw new LiveError({ code: "invalid", message: `board is "${board}": expected the name of a board` });
    }
    const player = submission.player ?? this.#knownPlayer();
    if (this.length >= MOST_QUEUED) {
      throw new LiveError({ code: "too_large", message: `The queue is full: it holds ${MOST_QUEUED} scores.` });
    }
    // Copied through JSON, so that what cannot be saved throws here and not in a later turn at the storage.
    const copy = JSON.parse(JSON.stringify({ ...submission, player }));
    return new Promise((resolve) => {
      this.#adding += 1;
      this.#change((state) => {
        // Following the clock keeps the sequence rising even if an older copy of the storage is restored.
        const sequence = Math.max(state.sequence + 1, this.#lastSequence + 1, Date.now());
        const item = { board, submission: { ...copy, source: state.source + this.#tab, sequence } };
        state.sequence = state.newest[item.submission.source] = this.#lastSequence = sequence;
        state.items.push(item);
        this.#awaited.set(idOf(item), { item, resolve });
        this.#adding -= 1;
      });
      this.#sendSoon();
    });
  }

  /** Sends what waits now. Rejects with whatever stands in the way, and the scores stay. */
  async flush() {
    if (await this.sendOwn()) return;
    throw new LiveError({ code: "unauthorized", message: "The queue waits for its player's token." });
  }

  /** Sends the scores that the present token can send. Resolves to whether those were all. */
  sendOwn() {
    return this.#inTurn(() => this.#sendAll());
  }

  /** Rejects every score of a guest who is being erased, once none is on its way. */
  discard(guest) {
    return this.#inTurn(async () => {
      await this.#claim(guest);
      await this.dismiss(guest);
    });
  }

  /** Rejects the scores that a guest has left behind, and those of this page that another tab took for them. */
  async dismiss(guest) {
    const isTheirs = ({ submission }) => guest && submission.player === guest;
    let left;
    await this.#change((state) => {
      const taken = this.#takenFrom(state.items).filter((item) => isTheirs(item) || item.submission.player == null);
      left = [...taken, ...state.items.filter(isTheirs)];
      state.items = state.items.filter((item) => !isTheirs(item));
    });
    const message = "The guest who made this score has left the device.";
    for (const item of left) this.#report(item, { status: "rejected", player: guest, code: "guest_changed", message });
  }

  #inTurn(action) {
    const done = this.#sending.then(action);
    this.#sending = done.catch(() => {});
    return done;
  }

  /** Keeps trying in the background until nothing waits. */
  async #sendSoon() {
    if (this.#trying) return;
    this.#trying = true;
    await this.#stored.refresh();
    for (let failures = 0; this.#client.status !== "closed" && this.#hasWork(); failures++) {
      await this.flush().catch((error) => new Promise((retry) => this.#later(backoff(failures, error), retry)));
    }
    this.#trying = false;
  }

  async #sendAll() {
    for (;;) {
      await this.#change();
      if (!this.#waiting().length) return true;
      if (this.#client.status === "closed") throw new TypeError("The client is closed.");
      const player = await this.#client.player();
      if (player && this.#waiting().some(({ submission }) => submission.player == null))
        await this.#claim(player);
      // A player's token cannot send another player's scores. Those wait until their owner signs in again.
      const item = this.#waiting().find(({ submission }) =>
        player ? String(submission.player) === player : submission.player != null,
      );
      if (!item) return !this.#waiting().length;
      await this.#settle(item, await this.#send(item));
    }
  }

  #hasWork() {
    return this.#adding > 0 || this.#waiting().length > 0;
  }

  /** The saved items, after any of this page's that another tab has sent: a repeat fetches their outcome. */
  #waiting() {
    const { items } = this.#read();
    return [...this.#takenFrom(items), ...items].sort((a, b) => a.submission.sequence - b.submission.sequence);
  }

  /** This page's items that another tab has taken out of the saved ones. */
  #takenFrom(items) {
    const saved = new Set(items.map(idOf));
    return [...this.#awaited].filter(([id]) => !saved.has(id)).map(([, { item }]) => item);
  }

  /** Gives the scores that were made before any sign-in to this player, for good. */
  #claim(player) {
    for (const { item } of this.#awaited.values()) item.submission.player ??= player;
    return this.#change(({ items }) => items.forEach(({ submission }) => (submission.player ??= player)));
  }

  async #send({ board, submission }) {
    const path = boardPath(board, "/scores");
    try {
      const outcome = await this.#client.request("POST", path, { body: submission });
      if (outcome?.player === undefined) {
        throw new LiveError({ code: "network", message: "Something other than a live server answered." });
      }
      return outcome;
    } catch (error) {
      const definite = [403, 409, 413, 422].includes(error?.status) || error?.code === "unknown_board";
      // An error with another path comes from the token function, and says nothing about this score.
      if (!definite || error.path !== path) throw error;
      return { status: "rejected", player: String(submission.player), code: error.code, message: error.message };
    }
  }

  async #settle(item, outcome) {
    const id = idOf(item);
    await this.#change((state) => {
      state.items = state.items.filter((saved) => idOf(saved) !== id);
    });
    this.#report(item, outcome);
  }

  #report(item, outcome) {
    this.#awaited.get(idOf(item))?.resolve(outcome);
    this.#awaited.delete(idOf(item));
    tell(this.#onSettled, { ...item, outcome });
  }

  #read() {
    return queueIn(this.#stored.text);
  }

  /** Every change first puts back this page's items that another tab has written over. */
  #change(edit) {
    return this.#stored.update((text) => {
      const state = queueIn(text);
      for (const { item } of this.#awaited.values()) {
        const { source, sequence } = item.submission;
        if (sequence <= state.newest[source]) continue;
        state.items.push(item);
        state.newest[source] = sequence;
        state.sequence = Math.max(state.sequence, sequence);
      }
      edit?.(state);
      return JSON.stringify(state);
    });
  }
}

/** One WebSocket, from opening to loss: it matches answers to requests, and notices silence. */
class Connection {
  /** View number → its latest state. */
  views = new Map();
  token = undefined;
  #socket;
  #pending = new Map();
  #lastRef = 0;
  #silentBeats = 0;
  #heart;
  #onLost;

  constructor(socket, heartbeat, { onOpen, onMessage, onLost }) {
    this.#onLost = onLost;
    this.#socket = socket;
    this.#socket.onopen = onOpen;
    // Some versions of Node tell of a failed connection by an error alone.
    this.#socket.onclose = this.#socket.onerror = () => this.drop();
    this.#socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#silentBeats = 0;
      this.#pending.get(message.ref)?.(message);
      this.#pending.delete(message.ref);
      if (this.#socket.onmessage) onMessage(message); // The answer's listener may have closed the client.
    };
    this.#heart = setInterval(() => this.#beat(), heartbeat);
  }

  get open() {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  /** Resolves after the answer, or with none if the connection is lost. `onAnswer` runs before `onMessage`. */
  ask(message, onAnswer) {
    if (!this.open) return Promise.resolve();
    return new Promise((resolve) => {
      this.#pending.set(++this.#lastRef, (answer) => {
        if (answer) onAnswer?.(answer);
        resolve(answer);
      });
      this.#socket.send(JSON.stringify({ ...message, ref: this.#lastRef }));
    });
  }

  drop() {
    clearInterval(this.#heart);
    this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.onerror = () => {}; // The `ws` package throws an error that nobody listens for.
    this.#socket.close();
    for (const settle of this.#pending.values()) settle();
    this.#onLost();
  }

  #beat() {
    this.#silentBeats += 1;
    if (this.#silentBeats === 2) this.ask({ op: "ping" });
    if (this.#silentBeats > 2) this.drop();
  }
}

/**
 * Dispatches "status" whenever `status` changes: "connecting", "live", "reconnecting" or "closed".
 * Dispatches "stale" whenever `stale` does, and "guest" when this tab or another has changed the guest.
 */
export class Client extends EventTarget {
  status = "connecting";
  /** Whether any view is behind its board: the server says so, or the view waits to be opened again. */
  stale = false;
  #url;
  #heartbeat;
  #tokenSource;
  #token = null;
  #connection = null;
  #failures = 0;
  #watches = new Set();
  #work = Promise.resolve();
  #timers = new Set();
  #WebSocket;
  #storage;
  #guest;
  #secret;
  /** The secret that this tab plays with. Another tab may have saved a newer one. */
  #secretInUse;
  /** The secret of a guest whose erasure the server has yet to confirm. */
  #erasing;
  #guestChanges = Promise.resolve();
  #otherTabs;
  #hearOtherTab = () => this.#updateSecret();
  #lastToken;
  #submitting = new Set();
  #queue = null;
  #onSettled;

  /** `token` is a string, or a function that gives (a promise of) a fresh one whenever it is called. */
  constructor({ url, token, guest, storage, heartbeat = 10_000, WebSocket = globalThis.WebSocket } = {}) {
    super();
    if (url === undefined && !/^https?:/.test(MODULE_URL)) throw new TypeError("Pass the server's `url`.");
    if (guest && token) throw new TypeError("Pass `guest` or `token`, not both.");
    this.#url = String(new URL(url ?? new URL("..", MODULE_URL), globalThis.location?.href)).replace(/\/$/, "");
    if (!/^https?:/.test(this.#url)) throw new TypeError("`url` must start with http:// or https://.");
    this.#storage = storage;
    this.#secret = new Stored(storage, `live-guest ${this.#url}`);
    this.#erasing = new Stored(storage, `live-erasing ${this.#url}`);
    this.#guest = guest;
    if (guest === true) this.#listenToOtherTabs();
    this.#tokenSource = guest ? () => this.#guestToken() : token;
    if (typeof token === "string") this.#lastToken = token;
    this.#heartbeat = heartbeat;
    this.#WebSocket = WebSocket;
  }

  /** The id of the player that the token stands for, if it is a player's. A guest signs in for this. */
  async player() {
    return playerOf(await this.#currentToken());
  }

  /** The code with which any client can sign in as this guest. */
  async recoveryCode() {
    return codeOf(await this.#guestSecret());
  }

  /** False where storage is blocked or full: the next visit is then another guest. */
  async guestSaved() {
    await this.#guestSecret();
    return this.#secret.saved;
  }

  /** Becomes the guest with this code, once the former guest's scores are sent. Resolves to the new id. */
  async recover(code) {
    const secret = secretIn(code);
    return this.#changeGuest(async () => {
      const { player } = await this.#signIn(secret);
      await this.#savedQueue().sendOwn();
      await this.#updateSecret(() => secret);
      return player;
    });
  }

  /** Erases the guest from the server and from this device, and goes on as a new one. */
  eraseGuest() {
    return this.#changeGuest(async () => {
      const [player, secret] = [await this.player(), this.#secretInUse];
      await this.#savedQueue().discard(player);
      await this.#erasing.update(() => secret);
      await this.#finishErasing();
    });
  }

  /**
   * Calls `onChange` with `{entries, first, total, period, ends_at, frozen, stale}` after every change of a view,
   * or with each event if `query.view` is "events". Returns a function that stops it.
   * Any other field of the snapshot is passed on too.
   */
  watch(query, onChange, onError) {
    if (!this.#WebSocket) throw new TypeError("There is no WebSocket here: use Node 22, or pass `WebSocket`.");
    const watch = { query, onChange, onError, view: null, due: true, failures: 0, interrupted: false };
    this.#watches.add(watch);
    if (this.status === "connecting" && !this.#connection) this.#connect();
    this.#reconcile();
    return () => {
      this.#watches.delete(watch);
      this.#reconcile();
    };
  }

  /** Submits one score or an array. Each gets an id, so sending it again after a failure counts it once. */
  submit(board, scores, options) {
    const submitting = this.#submit(board, scores, options).finally(() => this.#submitting.delete(submitting));
    this.#submitting.add(submitting);
    return submitting;
  }

  async #submit(board, scores, { query, attempts = 8 } = {}) {
    const identified = (score) => ({ ...score, id: score.id || randomId() });
    const items = [scores].flat().map(identified);
    for (let failures = 0; ; failures++) {
      try {
        for (const item of items) item.player ??= await this.#ownPlayer();
        const body = Array.isArray(scores) ? items : items[0];
        return await this.request("POST", boardPath(board, "/scores"), { query, body });
      } catch (error) {
        if (!WORTH_RESENDING.includes(error.code) || failures + 1 >= attempts) throw error;
        await new Promise((resolve) => setTimeout(resolve, backoff(failures, error)));
      }
    }
  }

  /** Opens the saved queue, which starts to send what an earlier visit left in it. */
  openQueue({ onSettled } = {}) {
    if (this.#onSettled) throw new TypeError("This client's queue is already open.");
    this.#onSettled = onSettled ?? (() => {});
    return this.#savedQueue();
  }

  #savedQueue() {
    return (this.#queue ??= new Queue(this, {
      storage: this.#storage,
      key: `live-queue ${this.#url}`,
      onSettled: (settled) => this.#onSettled?.(settled),
      knownPlayer: () => {
        this.#followSecret();
        return this.#lastToken ? requirePlayer(this.#lastToken) : undefined;
      },
      later: (delay, action) => this.#later(delay, action),
    }));
  }

  board(board) {
    return this.#read(board, "");
  }

  top(board, query) {
    return this.#read(board, "/top", query);
  }

  /** Resolves to null if the player has no score. */
  rank(board, query) {
    return this.#readPlayer(board, "/rank", query).catch((error) => {
      if (error.code === "unranked") return null;
      throw error;
    });
  }

  rankOfScore(board, score, query) {
    return this.#read(board, "/rank", { ...query, score });
  }

  around(board, query) {
    return this.#readPlayer(board, "/around", query);
  }

  friends(board, players, query) {
    return this.request("POST", boardPath(board, "/friends"), { query, body: { players } });
  }

  search(board, q, query) {
    return this.#read(board, "/search", { ...query, q });
  }

  history(board, query) {
    return this.#readPlayer(board, "/history", query);
  }

  /** Resolves to the bytes behind a player's entry, or to null if it has none. */
  async replay(board, query) {
    const about = { ...query, player: query?.player ?? (await this.#ownPlayer()) };
    try {
      const options = { query: about, as: "arrayBuffer" };
      return new Uint8Array(await this.request("GET", boardPath(board, "/replay"), options));
    } catch (error) {
      if (error.code === "not_found") return null;
      throw error;
    }
  }

  /** Gives the submission that had this outcome its file. Resolves to whether the board keeps it. */
  async uploadReplay(board, { player, replay_key: key }, file) {
    if (!key) return false;
    return (await this.request("PUT", boardPath(board, "/replay"), { query: { player, key }, file })).kept;
  }

  histogram(board, query) {
    return this.#read(board, "/histogram", query);
  }

  groups(board, query) {
    return this.#read(board, "/groups", query);
  }

  periods(board, query) {
    return this.#read(board, "/periods", query);
  }

  parts(board, query) {
    return this.#readPlayer(board, "/parts", query);
  }

  async league(board, query) {
    return (await this.#readPlayer(board, "/league", query)).league ?? null;
  }

  /** One player on all their boards, or on those given by name or by a prefix that ends in `*`. */
  async standings(boards, query = {}) {
    const player = query.player ?? (await this.#ownPlayer());
    const found = {};
    for (let after; ; ) {
      const page = await this.request("GET", "/v1/players", { query: { ...query, player, boards, after } });
      Object.assign(found, page.boards);
      if (!(after = page.next)) return found;
    }
  }

  /** A page of the durable feed. With `wait`, the server holds the request that many seconds for an event. */
  events(query = {}) {
    return this.request("GET", "/v1/events", { query, timeout: Math.ceil(20_000 + 1000 * (query.wait ?? 0)) });
  }

  async rename(name, { player } = {}) {
    await this.request("PUT", "/v1/players", { body: { player: player ?? (await this.#ownPlayer()), name } });
  }

  async setMembers(board, members) {
    const body = members.map((member) => ({ ...member }));
    for (const member of body) member.player ??= await this.#ownPlayer();
    await this.request("PUT", boardPath(board, "/members"), { body });
  }

  /** Calls any route. Resolves to its JSON, or to a Blob with `as: "blob"`. */
  async request(method, path, options) {
    try {
      return await this.#fetch(method, path, options);
    } catch (error) {
      if (!this.#forgetToken(error)) throw error;
      return this.#fetch(method, path, options);
    }
  }

  close() {
    this.#setStatus("closed");
    this.#watches.clear();
    globalThis.removeEventListener?.("storage", this.#hearOtherTab);
    this.#otherTabs?.close();
    this.#otherTabs = null;
    this.#connection?.drop();
    this.#timers.forEach((timer) => clearTimeout(timer));
  }

  #read(board, route, query) {
    return this.request("GET", boardPath(board, route), { query });
  }

  async #readPlayer(board, route, query) {
    return this.#read(board, route, { ...query, player: query?.player ?? (await this.#ownPlayer()) });
  }

  async #ownPlayer() {
    return requirePlayer(await this.#currentToken());
  }

  /** `guest` is the secret, or true for one that this device keeps. Each server gets a secret of its own. */
  async #guestSecret() {
    if (!this.#guest) throw new TypeError("This needs a client with `guest`.");
    if (this.#guest !== true) return this.#guest;
    await this.#updateSecret((saved) => saved || this.#secretInUse || randomId());
    return this.#secretInUse;
  }

  #signIn(secret) {
    return this.#fetchAs(undefined, "POST", "/v1/guests", { body: { secret } });
  }

  async #guestToken() {
    const secret = await this.#guestSecret();
    const { token } = await this.#signIn(secret);
    if (this.#guest !== true) return token;
    // An erasure that cannot be finished yet must not keep the new guest out.
    await this.#finishErasing().catch(() => {});
    return secret === this.#secretInUse ? token : this.#guestToken();
  }

  /** Changes take turns, and each waits for the submissions under way and for an unfinished erasure. */
  async #changeGuest(change) {
    if (this.#guest !== true) throw new TypeError("This needs a client with `guest: true`.");
    const changed = this.#guestChanges.then(async () => {
      await Promise.allSettled(this.#submitting);
      await this.#finishErasing();
      return change();
    });
    this.#guestChanges = changed.catch(() => {});
    return changed;
  }

  /** The guest is replaced before the server is asked, so that no tab sends a score as them afterwards. */
  async #finishErasing() {
    await this.#erasing.refresh();
    const secret = this.#erasing.text;
    if (!secret) return;
    await this.#updateSecret((saved) => (saved && saved !== secret ? saved : randomId()));
    const { player, token } = await this.#signIn(secret);
    await this.#fetchAs(token, "DELETE", "/v1/players", { query: { player } });
    await this.#erasing.update((saved) => (saved === secret ? "" : saved));
  }

  /** Reads the saved secret, saves what `edit` makes of it, and plays as that guest. */
  async #updateSecret(edit = (saved) => saved) {
    let replaced;
    await this.#secret.update((saved) => {
      const secret = edit(saved);
      replaced = saved && saved !== secret;
      return secret;
    });
    if (replaced) this.#otherTabs?.postMessage("changed");
    await this.#followSecret();
  }

  /** If the saved secret has changed, lets go of the former guest's token, socket and scores. */
  #followSecret() {
    if (this.#guest !== true) return;
    const [former, saved] = [this.#secretInUse, this.#secret.text];
    this.#secretInUse = saved || former;
    if (!former || former === this.#secretInUse) return;
    const player = playerOf(this.#lastToken);
    this.#token = this.#lastToken = null;
    const dismissed = this.#queue?.dismiss(player);
    this.#connection?.drop();
    this.dispatchEvent(new Event("guest"));
    return dismissed;
  }

  /** The channel serves any storage, but its message can arrive before a change to `localStorage` does. */
  #listenToOtherTabs() {
    globalThis.addEventListener?.("storage", this.#hearOtherTab);
    try {
      this.#otherTabs = new BroadcastChannel(`live-guest ${this.#url}`);
      this.#otherTabs.onmessage = this.#hearOtherTab;
      this.#otherTabs.unref?.(); // A Node program that has finished should not wait for this.
    } catch {
      // Without a channel, this tab learns of another guest at its next request.
    }
  }

  async #fetch(method, path, options) {
    return this.#fetchAs(await this.#currentToken(), method, path, options);
  }

  async #fetchAs(token, method, path, { query = {}, body, file, as = "json", timeout = 20_000 } = {}) {
    const url = new URL(this.#url + path);
    url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
    const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
    if (body !== undefined) headers.set("Content-Type", "application/json");
    const init = { method, headers, body: file ?? JSON.stringify(body), signal: AbortSignal.timeout(timeout) };
    let refusal;
    try {
      const response = await fetch(url, init);
      if (response.ok) return await response[as]();
      const problem = (await response.json()).error;
      if (!problem.code) throw new TypeError("not the server's error");
      const retryAfter = Number(response.headers.get("Retry-After")) || 0;
      refusal = { ...problem, retry_after: retryAfter, status: response.status, path };
    } catch {
      // An answer that is not the server's JSON comes from a proxy that could not reach it either.
      refusal = { code: "network", message: `The server at ${this.#url} did not answer.` };
    }
    throw new LiveError(refusal);
  }

  async #currentToken() {
    if (typeof this.#tokenSource !== "function") return this.#tokenSource;
    if (this.#guest === true) await this.#updateSecret();
    return (this.#token ??= this.#newToken());
  }

  async #newToken() {
    try {
      const token = await Promise.resolve().then(this.#tokenSource);
      this.#lastToken = token;
      const life = lifeLeft(token);
      if (life > 0) {
        const renewal = this.#later(Math.min(Math.max(life * 0.7, 500), LONGEST_TIMER), () => {
          this.#token = null;
          this.#reconcile();
        });
        renewal?.unref?.(); // A Node program that has finished should not wait for this.
      }
      return token;
    } catch (error) {
      this.#token = null;
      throw error;
    }
  }

  /** Whether a new token can be had, and might cure this error. */
  #forgetToken({ code }) {
    const curable = typeof this.#tokenSource === "function" && NEEDS_NEW_TOKEN.includes(code);
    if (curable) this.#token = null;
    return curable;
  }

  #connect() {
    const socket = new this.#WebSocket(`${this.#url.replace(/^http/, "ws")}/v1/ws`);
    this.#connection = new Connection(socket, this.#heartbeat, {
      onOpen: () => this.#reconcile(),
      onMessage: (message) => this.#receive(message),
      onLost: () => {
        this.#connection = null;
        if (this.status === "closed") return;
        for (const watch of this.#watches) if (watch.view !== null) watch.due = watch.interrupted = true;
        for (const watch of this.#watches) watch.view = null;
        this.#checkStale();
        this.#setStatus("reconnecting");
        this.#later(backoff(this.#failures++), () => this.#connect());
      },
    });
  }

  /**
   * Makes the socket's token and subscriptions match what is wanted. Equal subscriptions share one view
   * number, which a single unsubscribe ends, so the two kinds of request must never be in flight together.
   */
  #reconcile() {
    this.#work = this.#work.then(async () => {
      const connection = this.#connection;
      if (!connection?.open || !(await this.#authenticate(connection))) return;
      const due = [...this.#watches].filter((watch) => watch.due);
      await Promise.all(due.map((watch) => this.#subscribe(connection, watch).catch(report)));
      for (const view of [...connection.views.keys()].filter((view) => !this.#watchesOf(view).length)) {
        await connection.ask({ op: "unsubscribe", view });
        connection.views.delete(view);
      }
      this.#checkStale();
    });
  }

  async #authenticate(connection) {
    try {
      const token = await this.#currentToken();
      if (!token || token === connection.token) return true;
      const answer = await connection.ask({ op: "auth", token });
      if (answer?.type === "error") throw new LiveError(answer);
      connection.token = token;
      return true;
    } catch (error) {
      this.#forgetToken(error);
      for (const watch of this.#watches) if (watch.due) tell(watch.onError, error);
      this.#later(backoff(this.#failures++, error), () => this.#reconcile());
      return false;
    }
  }

  async #subscribe(connection, watch) {
    const query = { view: "top", ...watch.query, op: "subscribe" };
    if (query.view === "around") query.player ??= playerOf(connection.token);
    await connection.ask(query, (answer) => {
      if (answer.type === "error") return this.#fail(watch, answer);
      Object.assign(watch, { view: answer.view, due: false, failures: 0, interrupted: false });
      connection.views.set(answer.view, answer);
    });
  }

  #fail(watch, refusal) {
    const error = new LiveError(refusal);
    Object.assign(watch, { view: null, due: false, interrupted: WORTH_RESENDING.includes(error.code) });
    this.#checkStale();
    if (!this.#watches.has(watch)) return;
    this.#forgetToken(error);
    tell(watch.onError, error);
    if (NEVER_SUCCEEDS.includes(error.code)) return;
    this.#later(backoff(watch.failures++, error), () => {
      watch.due = true;
      this.#reconcile();
    });
  }

  #receive({ type, view, ref, ...fields }) {
    const { views } = this.#connection;
    if (!views.has(view)) return;
    const watches = this.#watchesOf(view);
    if (type === "error") {
      views.delete(view);
      for (const watch of watches) this.#fail(watch, fields);
    } else if (type === "event") {
      this.#deliver(watches, fields);
    } else if (type === "snapshot" || type === "diff") {
      const state = type === "diff" ? applyDiff(views.get(view), fields) : fields;
      views.set(view, state);
      const shown = { ends_at: null, frozen: false, stale: false, ...state, entries: ranked(state) };
      for (const field of ["rows", "ranks", "zones", "first_rank"]) delete shown[field];
      this.#deliver(watches, shown);
    }
  }

  #deliver(watches, value) {
    this.#failures = 0;
    this.#checkStale();
    this.#setStatus("live");
    for (const watch of watches) if (this.#watches.has(watch)) tell(watch.onChange, value);
  }

  #watchesOf(view) {
    return [...this.#watches].filter((watch) => watch.view === view);
  }

  #checkStale() {
    const stale =
      [...(this.#connection?.views.values() ?? [])].some((view) => view.stale) ||
      [...this.#watches].some((watch) => watch.interrupted);
    if (stale === this.stale) return;
    this.stale = stale;
    this.dispatchEvent(new Event("stale"));
  }

  #setStatus(status) {
    if (status === this.status || this.status === "closed") return;
    this.status = status;
    this.dispatchEvent(new Event("status"));
  }

  #later(delay, action) {
    if (this.status === "closed") return;
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      action();
    }, delay);
    this.#timers.add(timer);
    return timer;
  }
}
