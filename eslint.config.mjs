// Used by scripts/check-js, which chooses the files.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["clients/**"], languageOptions: { globals: globals.node } },
];
