// Runs the game in Node. Its one argument is the folder in which it saves.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Game } from "./game.js";

const file = (key: string) => `${process.argv[2]}/${encodeURIComponent(key)}`;
const say = (what: object) => console.log(JSON.stringify(what));

const game = new Game(say, {
  getItem: (key) => (existsSync(file(key)) ? readFileSync(file(key), "utf8") : null),
  setItem(key, text) {
    writeFileSync(`${file(key)}.new`, text, { flush: true });
    renameSync(`${file(key)}.new`, file(key));
  },
});

for await (const line of createInterface({ input: process.stdin })) say(await game.obey(JSON.parse(line)));
game.client.close();
