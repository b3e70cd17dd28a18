/** A function that runs `action` straight away when idle, and then at most once in `every` milliseconds. */
export function throttled(action, every) {
  let [timer, ranAt] = [null, -Infinity];
  const run = () => {
    [timer, ranAt] = [null, performance.now()];
    action();
  };
  return () => void (timer ??= setTimeout(run, ranAt + every - performance.now()));
}
