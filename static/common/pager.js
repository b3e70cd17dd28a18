// Watches a ranking one page at a time, turning the page on a timer.

export class Pager {
  #client;
  #scope;
  #onView;
  #rows;
  #seconds;
  #start = 1;
  #total = 0;
  #lastExact = Infinity;
  #held = null;
  #watched = "";
  #stopWatching;
  #timer;

  /** With `seconds` of 0 it stays on the first page. */
  constructor(client, scope, { rows, seconds }, onView) {
    [this.#client, this.#scope, this.#onView] = [client, scope, onView];
    [this.#rows, this.#seconds] = [rows, seconds];
    this.#turnTo(1);
  }

  /** How many a page holds. */
  get rows() {
    return this.#rows;
  }

  /** The server has no pages past a board's `exact_top`, except in a group or a cohort. */
  configure(board) {
    const { group, cohort_of } = this.#scope;
    this.#lastExact = (!group && !cohort_of && board.exact_top) || Infinity;
  }

  /** Stays on the page that holds a place. With null, the pages turn again. */
  hold(place) {
    this.#held = place;
    this.#turnTo(place ?? this.#start);
  }

  resize(rows) {
    if (rows === this.#rows) return;
    this.#rows = rows;
    this.#turnTo(this.#held ?? this.#start);
  }

  stop() {
    clearTimeout(this.#timer);
    this.#stopWatching();
  }

  #turnTo(place) {
    const start = this.#seconds && place <= this.#lastExact ? place - ((place - 1) % this.#rows) : 1;
    const limit = Math.min(this.#rows, this.#lastExact - start + 1);
    const turn = () => this.#turnTo(start + limit <= this.#total ? start + limit : 1);
    clearTimeout(this.#timer);
    if (this.#seconds && !this.#held) this.#timer = setTimeout(turn, this.#seconds * 1000);
    if (this.#watched === `${start} ${limit}`) return;
    [this.#start, this.#watched] = [start, `${start} ${limit}`];
    this.#stopWatching?.();
    this.#stopWatching = this.#client.watch({ ...this.#scope, view: "top", start, limit }, (view) => {
      this.#total = view.total;
      if (start > 1 && !view.entries.length) this.#turnTo(1);
      else this.#onView(view);
    });
  }
}
