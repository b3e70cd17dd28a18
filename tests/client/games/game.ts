// The game of the JavaScript client. It runs in Node and in a browser.
import { Client, formatRank, LiveError } from "live-leaderboard";
import type { Entry, Outcome, Queue, TextStorage, View, ViewQuery } from "live-leaderboard";

export interface Command {
  subscores?: (number | null)[];
  url: string;
  guest?: boolean;
  token?: string;
  token_file?: boolean;
  board: string;
  score: number;
  ghost: number[];
  name?: string;
  code: string;
  friend: string;
  player: string;
  group: string;
  family: string;
  handle?: number;
  wait?: boolean;
}

const ranks = ({ entries }: { entries: Entry[] }) => entries.map(({ rank, player }) => [rank, player]);
const summary = ({ status, score, code, warning }: Outcome) =>
  warning ? [status, score, code, warning.code, warning.message] : [status, score, code];

export class Game {
  client!: Client;
  queue!: Queue;
  stops = new Map<number, () => void>();

  constructor(
    private say: (what: object) => void,
    private storage?: TextStorage,
  ) {}

  commands = {
    connect: ({ url, guest, token, token_file }: Command) => {
      const inFile = async () => (await this.storage?.getItem("token")) ?? "";
      this.client = new Client({ url, guest, token: token_file ? inFile : token, storage: this.storage });
    },
    player: () => this.client.player(),
    recovery_code: () => this.client.recoveryCode(),
    recover: ({ code }: Command) => this.client.recover(code),
    erase: () => this.client.eraseGuest(),
    standings: async () =>
      Object.fromEntries(Object.entries(await this.client.standings()).map(([board, own]) => [board, own?.rank])),
    submit: async ({ board, score, name }: Command) => summary(await this.client.submit(board, { score, name })),
    race_a_tie: async ({ board, subscores }: Command) => [
      (await this.client.submit(board, { score: 1, subscores })).subscores,
      (await this.client.rankOfScore(board, 1, { subscores })).rank,
    ],
    rank: async ({ board }: Command) => (await this.client.rank(board))?.rank,
    read: async ({ board, friend }: Command) => ({
      top: ranks(await this.client.top(board, { limit: 1, group: "eu" })),
      around: ranks(await this.client.around(board, { radius: 0 })),
      friends: ranks(await this.client.friends(board, [friend])),
      search: ranks(await this.client.search(board, "ad")),
      prospect: (await this.client.rankOfScore(board, 7)).rank,
      standing: (await this.client.standings([board]))[board]?.rank,
      history: (await this.client.history(board)).changes.length,
      buckets: (await this.client.histogram(board, { buckets: 2 })).buckets.length,
      group: (await this.client.groups(board)).groups[0].group,
      period: (await this.client.periods(board)).periods[0].period,
      keep: (await this.client.board(board)).keep,
    }),
    join: ({ board, group }: Command) => this.client.setMembers(board, [{ groups: [group] }]),
    rename: ({ name = "" }: Command) => this.client.rename(name),
    race: async ({ board, score, ghost }: Command) => {
      const outcome = await this.client.submit(board, { score });
      const kept = await this.client.uploadReplay(board, outcome, new Uint8Array(ghost));
      const replay = await this.client.replay(board);
      return [kept, (await this.client.rank(board))?.replay ?? false, replay && [...replay]];
    },
    read_league: async ({ board }: Command) => {
      const seat = await this.client.league(board);
      if (!seat) return null;
      return {
        seat: [seat.tier, seat.cohort, seat.rank, seat.zone],
        answered: (await this.client.submit(board, { score: 0 })).league?.zone,
        cohort: ranks(await this.client.top(board, { cohort_of: await this.client.player() })),
      };
    },
    read_total: async ({ board, family }: Command) => {
      const entry = await this.client.rank(board);
      const first = await this.client.parts(board, { limit: 1 });
      const [part] = (await this.client.parts(board, { after: first.next })).parts;
      const levels = Object.entries(await this.client.standings(family));
      return {
        parts: entry?.parts,
        dropped: entry?.dropped,
        second: [part.board, part.value, part.dropped],
        levels: Object.fromEntries(levels.map(([name, own]) => [name, own && own.rank])),
      };
    },
    penalise: async ({ board, player }: Command) => {
      await this.client.request("POST", `/v1/boards/${board}/adjustments`, { body: { player, amount: -1, reason: "Late" } });
    },
    read_leader: async ({ board }: Command) => {
      const [leader] = (await this.client.top(board)).entries;
      const [part] = (await this.client.parts(board, { player: leader.player })).parts;
      return [leader.player, leader.ahead_by, leader.missed, part.reason];
    },
    watch: ({ handle = 0, ...query }: Command) => {
      const stop = this.client.watch(
        query as ViewQuery,
        (view) => this.show(view, handle),
        (error) => this.say({ error: error.code, handle }),
      );
      this.stops.set(handle, stop);
    },
    unwatch: ({ handle = 0 }: Command) => this.stops.get(handle)?.(),
    open_queue: () => {
      this.queue = this.client.openQueue({ onSettled: ({ outcome }) => this.say({ settled: summary(outcome) }) });
    },
    add: async ({ board, score, name, wait }: Command) => {
      const outcome = this.queue.add(board, { score, name });
      return wait ? summary(await outcome) : null;
    },
    flush: () => this.queue.flush(),
    waiting: () => this.queue.length,
  };

  async obey({ do: name, ...command }: Command & { do: keyof Game["commands"] }): Promise<object> {
    try {
      return { answer: (await this.commands[name](command)) ?? null };
    } catch (error) {
      if (error instanceof LiveError) return { refusal: error.code };
      throw error;
    }
  }

  private show = ({ entries, ...fields }: View, handle: number) => {
    const columns = {
      ranks: ranks({ entries }),
      scores: entries.map((entry) => entry.score),
      names: entries.map((entry) => entry.name),
      zones: entries.map((entry) => entry.zone),
      subscores: entries.map((entry) => entry.subscores ?? []),
      parts: entries.map((entry) => entry.parts ?? {}),
      dropped: entries.map((entry) => entry.dropped ?? []),
      shown: entries.map((entry) => formatRank(entry, "en-US")),
      ranges: entries.map((entry) => entry.rank_range ?? []),
    };
    this.say({ view: { ...fields, ...columns }, handle });
  };
}

/** Never called: these are mistakes that the types must catch. */
export function mistakes(client: Client) {
  // @ts-expect-error A score is a number.
  client.submit("arena", { score: "12" });
  // @ts-expect-error A view of friends names them.
  client.watch({ board: "arena", view: "friends" }, () => {});
  // @ts-expect-error There is no such window.
  client.top("arena", { window: "hourly" });
}
