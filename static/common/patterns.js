// @ts-check
// A pattern is a board's name, or the start of one followed by `*`.

/** @param {string} pattern */
export const isPrefix = (pattern) => pattern.endsWith("*");

/**
 * Whether one of the patterns matches the board called `name`.
 * Given a prefix, whether one matches all that it does.
 * @param {string[]} patterns
 * @param {string} name
 */
export const reaches = (patterns, name) =>
  patterns.some((pattern) => (isPrefix(pattern) ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
