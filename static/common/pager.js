// Watches a ranking one page at a time, turning the page on a timer.

export class Pager {
  #subscribe;
  #rows;
  #seconds;
  #start;
  #total = 0;
  #stopWatching;
  #timer;

  /** With `seconds` of 0 it stays on the first page. */
  constructor(client, scope, { rows, seconds }, onView) {
    [this.#rows, this.#seconds] = [rows, seconds];
    this.#subscribe = (start) =>
      client.watch({ ...scope, view: "top", start, limit: rows }, (view) => {
        this.#total = view.total;
        if (start > 1 && !view.entries.length) this.turnTo(1);
        else onView(view);
      });
    this.turnTo(1);
  }

  /** Shows the page that holds a place, for a whole turn. */
  turnTo(place) {
    const start = this.#seconds && place <= this.#total ? place - ((place - 1) % this.#rows) : 1;
    clearTimeout(this.#timer);
    if (this.#seconds) this.#timer = setTimeout(() => this.turnTo(start + this.#rows), this.#seconds * 1000);
    if (start === this.#start) return;
    this.#start = start;
    this.#stopWatching?.();
    this.#stopWatching = this.#subscribe(start);
  }

  stop() {
    clearTimeout(this.#timer);
    this.#stopWatching();
  }
}
