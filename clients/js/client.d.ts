// The types of static/client.js. Fields have the names that the HTTP API gives them.

export type Player = string | number;
export type Window = "all" | "daily" | "weekly" | "monthly" | "season";
export type Zone = "promote" | "stay" | "relegate";

/** Which of a board's rankings. By default, the whole board in its first window's current period. */
export interface Scope {
  window?: Window;
  period?: string;
  group?: string;
  /** On a board with leagues, the cohort that this player is in. */
  cohort_of?: Player;
  audience?: "public";
}

/** Without `player`, a call is about the player that the token stands for. */
export interface About {
  player?: Player;
}

export interface Paging {
  limit?: number;
  /** The `next` of the page before. */
  after?: string | null;
}

export interface Bounds {
  min_score?: number;
  max_score?: number;
}

export interface Submission extends About {
  score: number;
  name?: string;
  subscores?: (number | null)[];
  groups?: string[];
  meta?: Record<string, unknown>;
  /** Not with a player's token. */
  at?: string | Date;
  id?: string | number;
}

export interface Row {
  player: string;
  score: number;
  at: string;
  name?: string;
  subscores?: (number | null)[];
  meta?: Record<string, unknown>;
  /** On a derived board, what each source gave, and the sources that did not count. */
  parts?: Record<string, number>;
  dropped?: string[];
  /** The sources whose part is that for a missed round. */
  missed?: string[];
  /** On a derived board, why it is ahead of the next entry of the list, which has the same score. */
  ahead_by?: "parts" | "countback" | "latest" | "earliest";
  /** The score is a derived total that is too large to be exact. */
  overflow?: boolean;
  /** The result has a replay. */
  replay?: boolean;
}

/** Set below a board's `exact_top`, where `rank` is an estimate. */
export interface Estimate {
  estimated?: boolean;
  rank_range?: [number, number];
  percentile?: number;
}

export interface Entry extends Row, Estimate {
  rank: number;
  /** Among friends, the rank on the whole board. */
  global_rank?: number;
  /** In a league's cohort, where this rank leads when the period ends. */
  zone?: Zone;
}

export interface Standing extends Entry {
  period: string;
  total: number;
  frozen?: boolean;
}

export interface Prospect extends Estimate {
  rank: number;
  score: number;
  period: string;
  total: number;
  percentile: number;
}

export interface League {
  tier: string;
  cohort: string;
  rank: number;
  zone: Zone;
}

/** What became of a submission, with the player's entry if they have one. */
export interface Outcome extends Partial<Entry> {
  status: "applied" | "unchanged" | "duplicate" | "held" | "rejected";
  player: string;
  /** Absent for a first score. */
  previous?: { score: number; rank?: number };
  /** True for a duplicate of a score that is held. */
  held?: boolean;
  league?: League;
  /** On a board with `replays`, what `uploadReplay` needs. */
  replay_key?: string;
  /** What was left out of a score that went through: with the code "name_refused", its name. */
  warning?: { code: string; message: string };
  /** Why it was rejected. Only the queue gives the message. */
  code?: string;
  message?: string;
}

export interface Receipt {
  accepted: number;
  rejected: { index: number; code: string; message: string }[];
  results?: Outcome[];
}

export interface Page {
  period: string;
  total: number;
  entries: Entry[];
  next: string | null;
}

export interface Matches extends Page {
  /** Whether more players may match than `total` counts. */
  more: boolean;
}

export interface Board {
  board: string;
  title: string;
  order: "desc" | "asc";
  keep: "best" | "latest" | "sum";
  decimals: number;
  format: "number" | "time";
  windows: Window[];
  frozen: boolean;
  [rule: string]: unknown;
}

export interface History {
  period: string;
  player: string;
  changes: { score: number | null; at: string | null; recorded_at: string; subscores?: (number | null)[] }[];
  next: string | null;
}

export interface Histogram {
  period: string;
  total: number;
  buckets: { min: number; max: number; count: number }[];
}

export interface GroupList {
  period: string;
  groups: { group: string; total: number }[];
  next: string | null;
}

export interface PeriodList {
  now: string;
  periods: {
    window: Window;
    period: string;
    starts_at: string | null;
    ends_at: string | null;
    state: "upcoming" | "open" | "closing" | "final";
    undecided: boolean;
  }[];
}

export interface PartList {
  period: string;
  player: string;
  parts: {
    /** A source, or for a penalty or a bonus the derived board itself. */
    board: string;
    value: number;
    dropped: boolean;
    /** The member who earned it, where the entries are groups. */
    player?: string;
    /** The source's, on a rolling board. */
    period?: string;
    missed?: boolean;
    /** Of a penalty or a bonus. */
    id?: string;
    reason?: string;
  }[];
  next: string | null;
}

export interface FeedPage {
  events: { id: string; type: string; timestamp: string; data: Record<string, unknown> }[];
  next: string;
}

export type ViewQuery = Scope & { board: string } & (
    | { view?: "top"; limit?: number; start?: number }
    | { view: "around"; player?: Player; radius?: number }
    | { view: "friends"; players: Player[] }
  );

export interface View extends Estimate {
  entries: Entry[];
  /** The place of the first entry. */
  first: number;
  total: number;
  period: string;
  ends_at: string | null;
  frozen: boolean;
  /** True while the server cannot bring the view up to date. The entries are then the last it knew. */
  stale: boolean;
  [field: string]: unknown;
}

export interface ViewEvent {
  event: string;
  [field: string]: unknown;
}

export interface Snapshot extends Estimate {
  rows: Row[];
  first: number;
  /** One for each row. Without them, row `i` has the rank `first + i`. */
  ranks?: number[];
  zones?: Zone[];
  stale?: boolean;
  total?: number;
}

export interface Diff extends Partial<Omit<Snapshot, "rows">> {
  remove?: string[];
  put?: (Row & { index: number })[];
}

/** The part of `localStorage` that the client uses. Either method may give a promise. */
export interface TextStorage {
  getItem(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
  setItem(key: string, value: string): unknown;
}

export interface ClientOptions {
  /** The server. Needed unless the module was loaded from it. */
  url?: string | URL;
  /** A function is called again before its token expires, and after it is refused. */
  token?: string | (() => string | Promise<string>);
  /** Signs in as a guest: with a secret kept in `storage` if true, or with this secret. */
  guest?: boolean | string;
  /** Keeps the guest's secret and the queue. By default `localStorage`, or memory where there is none. */
  storage?: TextStorage;
  /** Milliseconds. After two silent beats the client pings, and after three it reconnects. */
  heartbeat?: number;
  /** For Node 20, which has none: the class from the `ws` package. */
  WebSocket?: new (url: string) => unknown;
}

export interface RequestOptions {
  query?: object;
  body?: unknown;
  /** Milliseconds. */
  timeout?: number;
}

export interface SubmitOptions {
  query?: { results?: boolean; log?: boolean };
  attempts?: number;
}

export interface Settled {
  board: string;
  submission: Submission;
  outcome: Outcome;
}

/** Scores that wait in storage until the server has answered for them. */
export interface Queue {
  readonly length: number;
  /** False while storage is blocked or full: the queue then lasts only as long as the page. */
  readonly saved: boolean;
  /** Saves a score at once. The promise gives its outcome, however late, and never rejects. */
  add(board: string, submission: Submission): Promise<Outcome>;
  /** Sends what waits now. Rejects with whatever stands in the way, and the scores stay. */
  flush(): Promise<void>;
}

export class LiveError extends Error {
  constructor(refusal: { code: string; message: string; retry_after?: number; status?: number; path?: string });
  /** One of the server's codes, or "network" if it could not be reached. */
  code: string;
  /** Where the server gives them: the field at fault, a finer reason, and the bound that was passed. */
  field?: string;
  reason?: string;
  limit?: number;
  /** Seconds that the server asked the client to wait. */
  retryAfter: number;
  /** The HTTP status and the route, if the server refused a request. */
  status?: number;
  path?: string;
}

/** Dispatches "status" and "stale" whenever those change, and "guest" when any tab has changed the guest. */
export class Client extends EventTarget {
  constructor(options?: ClientOptions);
  readonly status: "connecting" | "live" | "reconnecting" | "closed";
  /** Whether any view is behind its board: the server says so, or the view waits to be opened again. */
  readonly stale: boolean;

  /** The id of the player that the token stands for, if it is a player's. A guest signs in for this. */
  player(): Promise<string | undefined>;

  /** The code with which any client can sign in as this guest. */
  recoveryCode(): Promise<string>;
  /** False where storage is blocked or full: the next visit is then another guest. */
  guestSaved(): Promise<boolean>;
  /** Becomes the guest with this code, once the former guest's scores are sent. Resolves to the new id. */
  recover(code: string): Promise<string>;
  /** Erases the guest from the server and from this device, and goes on as a new one. */
  eraseGuest(): Promise<void>;

  /** Opens a view, and returns a function that closes it. */
  watch(query: ViewQuery, onChange: (view: View) => void, onError?: (error: LiveError) => void): () => void;
  watch(
    query: Scope & { board: string; view: "events" },
    onEvent: (event: ViewEvent) => void,
    onError?: (error: LiveError) => void,
  ): () => void;

  submit(board: string, submission: Submission, options?: SubmitOptions): Promise<Outcome>;
  submit(board: string, submissions: Submission[], options?: SubmitOptions): Promise<Receipt>;
  /** Opens the saved queue, which starts to send what an earlier visit left in it. */
  openQueue(options?: { onSettled?: (settled: Settled) => void }): Queue;

  board(board: string): Promise<Board>;
  top(board: string, query?: Scope & Paging & Bounds & { start?: number }): Promise<Page>;
  /** Null if the player has no score. */
  rank(board: string, query?: Scope & About): Promise<Standing | null>;
  rankOfScore(board: string, score: number, query?: Scope & { subscores?: (number | null)[] }): Promise<Prospect>;
  around(board: string, query?: Scope & About & { radius?: number }): Promise<Page>;
  friends(board: string, players: Player[], query?: Scope): Promise<Page>;
  search(board: string, q: string, query?: Scope & { limit?: number; start?: number }): Promise<Matches>;
  history(board: string, query?: Scope & About & Paging): Promise<History>;
  /** Null if the player's entry has none. */
  replay(board: string, query?: Scope & About): Promise<Uint8Array | null>;
  histogram(board: string, query?: Scope & Bounds & { buckets?: number }): Promise<Histogram>;
  groups(board: string, query?: Scope & Paging): Promise<GroupList>;
  periods(board: string, query?: { window?: Window; limit?: number }): Promise<PeriodList>;
  parts(board: string, query?: Scope & About & Paging): Promise<PartList>;
  league(board: string, query?: Scope & About): Promise<League | null>;
  /** One player on all their boards, or on those given by name or by a prefix that ends in `*`. */
  standings(boards?: string | string[] | null, query?: Scope & About): Promise<Record<string, Standing | null>>;
  /** A page of the durable feed. `wait` is in seconds. */
  events(query?: Paging & { boards?: string[]; types?: string[]; wait?: number }): Promise<FeedPage>;

  /** Whether the board keeps it. */
  uploadReplay(board: string, outcome: Outcome, file: Blob | ArrayBuffer | ArrayBufferView): Promise<boolean>;
  rename(name: string, about?: About): Promise<void>;
  setMembers(board: string, members: (About & { groups: string[] })[]): Promise<void>;

  request(method: string, path: string, options: RequestOptions & { as: "blob" }): Promise<Blob>;
  request<Answer = unknown>(method: string, path: string, options?: RequestOptions): Promise<Answer>;
  close(): void;
}

/** "1,234" for an exact rank, and "≈4,100,000 (top 4%)" for an estimated one. */
export function formatRank(entry: Estimate & { rank: number }, locale?: string): string;
export function applyDiff<State extends Snapshot>(view: State, diff: Diff): State;
export function ranked(view: Snapshot): Entry[];
export function randomId(): string;
