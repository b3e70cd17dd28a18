// A board's event feed, which also tells a page the board's settings and the server's time.

let skew = 0;

/** Milliseconds since 1970 by the server's clock: a phone's or a projector's own may be wrong. */
export const serverNow = () => Date.now() + skew;

/** Calls `onBoard` with the settings whenever they change, a freeze included, then `onEvent`. */
export function watchStory(client, { board, window, group }, { onBoard, onEvent, onError }) {
  let settings;
  const receive = (event) => {
    if (event.event === "state") {
      skew = Date.parse(event.now) - Date.now();
      onBoard((settings = event.board));
    } else if (event.event === "freeze" || event.event === "thaw") {
      onBoard((settings = { ...settings, frozen: event.event === "freeze" }));
    }
    onEvent?.(event);
  };
  return client.watch({ board, window, group, view: "events" }, receive, onError);
}

/** Whether an error means that the board is out of reach for good, and not merely for a moment. */
export const isLasting = (error) => !["network", "unavailable", "rate_limited"].includes(error.code);
