// A browser client for live: views that stay up to date, and submissions that are safe to retry.
// It imports nothing, so a game can load it from the server or keep a copy. See docs/pages.md.

const LONGEST_TIMER = 2 ** 31 - 1;
const NEEDS_NEW_TOKEN = ["token_expired", "token_revoked"];
const NEVER_SUCCEEDS = ["invalid", "too_large"];
const WORTH_RESENDING = ["network", "unavailable", "rate_limited"];

/** A refusal. `code` is one of the server's, or "network" if it could not be reached. */
export class LiveError extends Error {
  constructor({ code, message, retry_after: retryAfter = 0 }) {
    super(message);
    Object.assign(this, { name: "LiveError", code, retryAfter });
  }
}

/** The view that results from a diff. Neither argument is changed. */
export function applyDiff(view, { remove = [], put = [], ...fields }) {
  const dropped = new Set([...remove, ...put.map((row) => row.player)]);
  const rows = view.rows.filter((row) => !dropped.has(row.player));
  for (const { index, ...row } of put) rows.splice(index, 0, row);
  return { ...view, ...fields, rows };
}

/** A view's rows, each with its rank. Only boards with shared ties send `first_rank`. */
export function ranked({ rows, first, first_rank: firstRank }) {
  const result = (row) => String([row.score, row.subscores]);
  let rank = firstRank;
  return rows.map((row, i) => {
    if (!firstRank || (i > 0 && result(row) !== result(rows[i - 1]))) rank = first + i;
    return { rank, ...row };
  });
}

/** 128 random bits as text. Unlike crypto.randomUUID, this exists on plain HTTP too. */
export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Milliseconds to wait: random, so that clients which failed together do not return together. */
function backoff(failures, error) {
  const ceiling = Math.min(500 * 2 ** failures, 5000);
  return (error?.retryAfter ?? 0) * 1000 + ceiling * (0.2 + 0.8 * Math.random());
}

/** Milliseconds until a JWT expires; NaN for any other credential. */
function lifeLeft(token) {
  try {
    const claims = JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));
    return claims.exp * 1000 - Date.now();
  } catch {
    return NaN;
  }
}

/** Calls the application, so that its exceptions reach the console and not the client's own logic. */
function tell(listener, value) {
  try {
    listener?.(value);
  } catch (error) {
    reportError(error);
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

  constructor(url, heartbeat, { onOpen, onMessage, onLost }) {
    this.#onLost = onLost;
    this.#socket = new WebSocket(url);
    this.#socket.onopen = onOpen;
    this.#socket.onclose = () => this.drop();
    this.#socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#silentBeats = 0;
      this.#pending.get(message.ref)?.(message);
      this.#pending.delete(message.ref);
      onMessage(message);
    };
    this.#heart = setInterval(() => this.#beat(), heartbeat);
  }

  get open() {
    return this.#socket.readyState === WebSocket.OPEN;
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

/** Dispatches "status" whenever `status` changes: "connecting", "live", "reconnecting" or "closed". */
export class Client extends EventTarget {
  status = "connecting";
  #url;
  #heartbeat;
  #tokenSource;
  #token = null;
  #connection = null;
  #failures = 0;
  #watches = new Set();
  #work = Promise.resolve();
  #timers = new Set();

  /** `token` is a string, or a function that gives (a promise of) a fresh one whenever it is called. */
  constructor({ url = new URL("..", import.meta.url), token, heartbeat = 10_000 } = {}) {
    super();
    this.#url = String(new URL(url, location.href)).replace(/\/$/, "");
    this.#tokenSource = token;
    this.#heartbeat = heartbeat;
  }

  /**
   * Calls `onChange` with `{entries, first, total, period, ends_at, frozen}` after every change of a view,
   * or with each event if `query.view` is "events". Returns a function that stops it.
   */
  watch(query, onChange, onError) {
    const watch = { query, onChange, onError, view: null, due: true, failures: 0 };
    this.#watches.add(watch);
    if (this.status === "connecting" && !this.#connection) this.#connect();
    this.#reconcile();
    return () => {
      this.#watches.delete(watch);
      this.#reconcile();
    };
  }

  /** Submits one score or an array. Each gets an id, so sending it again after a failure counts it once. */
  async submit(board, scores, { query, attempts = 8 } = {}) {
    const identified = (score) => ({ ...score, id: score.id || randomId() });
    const body = Array.isArray(scores) ? scores.map(identified) : identified(scores);
    for (let failures = 0; ; failures++) {
      try {
        return await this.request("POST", `/v1/boards/${encodeURIComponent(board)}/scores`, { query, body });
      } catch (error) {
        if (!WORTH_RESENDING.includes(error.code) || failures + 1 >= attempts) throw error;
        await new Promise((resolve) => setTimeout(resolve, backoff(failures, error)));
      }
    }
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
    this.#connection?.drop();
    this.#timers.forEach((timer) => clearTimeout(timer));
  }

  async #fetch(method, path, { query = {}, body, as = "json", timeout = 20_000 } = {}) {
    const url = new URL(this.#url + path);
    url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
    const token = await this.#currentToken();
    const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
    if (body !== undefined) headers.set("Content-Type", "application/json");
    const init = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(timeout) };
    let refusal;
    try {
      const response = await fetch(url, init);
      if (response.ok) return await response[as]();
      const { code, message } = (await response.json()).error;
      refusal = { code, message, retry_after: Number(response.headers.get("Retry-After")) || 0 };
    } catch {
      // An answer that is not the server's JSON comes from a proxy that could not reach it either.
      refusal = { code: "network", message: `The server at ${this.#url} did not answer.` };
    }
    throw new LiveError(refusal);
  }

  async #currentToken() {
    if (typeof this.#tokenSource !== "function") return this.#tokenSource;
    return (this.#token ??= this.#newToken());
  }

  async #newToken() {
    try {
      const token = await Promise.resolve().then(this.#tokenSource);
      const life = lifeLeft(token);
      if (life > 0) {
        this.#later(Math.min(Math.max(life * 0.7, 500), LONGEST_TIMER), () => {
          this.#token = null;
          this.#reconcile();
        });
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
    this.#connection = new Connection(`${this.#url.replace(/^http/, "ws")}/v1/ws`, this.#heartbeat, {
      onOpen: () => this.#reconcile(),
      onMessage: (message) => this.#receive(message),
      onLost: () => {
        this.#connection = null;
        if (this.status === "closed") return;
        for (const watch of this.#watches) if (watch.view !== null) watch.due = true;
        for (const watch of this.#watches) watch.view = null;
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
      await Promise.all(due.map((watch) => this.#subscribe(connection, watch).catch(reportError)));
      for (const view of [...connection.views.keys()].filter((view) => !this.#watchesOf(view).length)) {
        await connection.ask({ op: "unsubscribe", view });
        connection.views.delete(view);
      }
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
    await connection.ask({ view: "top", ...watch.query, op: "subscribe" }, (answer) => {
      if (answer.type === "error") return this.#fail(watch, answer);
      Object.assign(watch, { view: answer.view, due: false, failures: 0 });
      connection.views.set(answer.view, answer);
    });
  }

  #fail(watch, refusal) {
    const error = new LiveError(refusal);
    Object.assign(watch, { view: null, due: false });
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
      const { first, total, period, ends_at = null, frozen = false } = state;
      this.#deliver(watches, { entries: ranked(state), first, total, period, ends_at, frozen });
    }
  }

  #deliver(watches, value) {
    this.#failures = 0;
    this.#setStatus("live");
    for (const watch of watches) if (this.#watches.has(watch)) tell(watch.onChange, value);
  }

  #watchesOf(view) {
    return [...this.#watches].filter((watch) => watch.view === view);
  }

  #setStatus(status) {
    if (status === this.status) return;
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
  }
}
