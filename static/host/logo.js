// @ts-check
// Choosing the board's logo. It is stored with the settings, so any picture is first shrunk to fit there.

import { el, fill } from "../common/dom.js";
import { button, field, input, toast } from "./controls.js";
import { explain } from "./refusals.js";

const MOST_CHARACTERS = 32_000;
const [MOST_WIDTH, MOST_HEIGHT] = [640, 160];

/**
 * The picture as a `data:` URL, as large as pages show it, or smaller where that would be too long.
 * @param {Blob} file
 */
async function shrunk(file) {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  try {
    await image.decode();
  } catch (error) {
    throw new Error("That file is not a picture. Choose a PNG, JPEG, WebP or SVG.", { cause: error });
  } finally {
    URL.revokeObjectURL(image.src);
  }
  const canvas = document.createElement("canvas");
  for (let scale = Math.min(MOST_WIDTH / image.width, MOST_HEIGHT / image.height); ; scale *= 0.8) {
    [canvas.width, canvas.height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
    canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
    // A browser that cannot write WebP gives a PNG.
    const address = canvas.toDataURL("image/webp", 0.9);
    if (address.length <= MOST_CHARACTERS) return address;
  }
}

/** @param {any} desk */
export function logoField(desk) {
  const chooser = input({ type: "file", accept: "image/png,image/jpeg,image/webp,image/svg+xml" });
  const present = el("div.chosen");

  /** @param {string | null} logo */
  async function save(logo) {
    await desk.call("PUT", "", { body: { logo } });
    toast(logo ? "Logo saved." : "Logo removed.");
  }

  chooser.onchange = async () => {
    try {
      if (chooser.files[0]) await save(await shrunk(chooser.files[0]));
    } catch (error) {
      toast(`⚠ ${explain(/** @type {Error} */ (error))}`);
    }
    chooser.value = "";
  };
  const remove = button("Remove the logo", () => save(null));
  desk.withSettings(["logo"], () => {
    const { logo } = desk.board;
    fill(present, logo ? [el("img.logo", { src: logo, alt: "The board's logo" }), remove] : []);
  });
  return [field("Logo", chooser, "Shown beside the title on the audience's pages and the overlay."), present];
}
