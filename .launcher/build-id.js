// Prints the package's build.js, with the id that the engine itself reports.

import { readFileSync } from "node:fs";

import { initSync, source } from "../target/package/engine/tables.js";

initSync({ module: readFileSync("target/package/engine/tables_bg.wasm") });
console.log(`export const BUILD = "${source()}";`);
