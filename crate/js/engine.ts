// Choosing and compiling one of the engine's four builds.

import { download } from "./download.js";
import { RushlightError } from "./error.js";
import { versioned } from "./platform.js";

/** A module with one function, which calls `f32x4.relaxed_madd` on its three parameters. */
// prettier-ignore
const RELAXED_PROBE = Uint8Array.of(
  0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00,
  0x01, 0x08, 0x01, 0x60, 0x03, 0x7b, 0x7b, 0x7b, 0x01, 0x7b,
  0x03, 0x02, 0x01, 0x00,
  0x0a, 0x0d, 0x01, 0x0b, 0x00, 0x20, 0x00, 0x20, 0x01, 0x20, 0x02, 0xfd, 0x85, 0x02, 0x0b,
);

export const hasRelaxedSimd = (): boolean => WebAssembly.validate(RELAXED_PROBE);

/** Each build's script and module. Bundlers follow only addresses that are written out in full. */
const BUILDS = {
  tables: [
    new URL("./engine/tables.js", import.meta.url),
    new URL("./engine/tables_bg.wasm", import.meta.url),
  ],
  "tables-relaxed": [
    new URL("./engine/tables-relaxed.js", import.meta.url),
    new URL("./engine/tables-relaxed_bg.wasm", import.meta.url),
  ],
  full: [
    new URL("./engine/full.js", import.meta.url),
    new URL("./engine/full_bg.wasm", import.meta.url),
  ],
  "full-relaxed": [
    new URL("./engine/full-relaxed.js", import.meta.url),
    new URL("./engine/full-relaxed_bg.wasm", import.meta.url),
  ],
} as const;

interface Compiled {
  module: WebAssembly.Module;
  glue: string;
}

const compiled = new Map<string, Promise<Compiled>>();

async function compile(name: keyof typeof BUILDS): Promise<Compiled> {
  const [script, module] = BUILDS[name];
  const file = await download(versioned(module), {});
  try {
    return {
      module: await WebAssembly.compile(await file.arrayBuffer()),
      glue: versioned(script).href,
    };
  } catch (error) {
    throw new RushlightError(
      "unsupported",
      `This browser cannot run Rushlight's WebAssembly (${(error as Error).message}). Update it.`,
    );
  }
}

export function compileEngine(readsTables: boolean, relaxedSimd: boolean): Promise<Compiled> {
  const relaxed = relaxedSimd && hasRelaxedSimd();
  const name = `${readsTables ? "tables" : "full"}${relaxed ? "-relaxed" : ""}` as const;
  const compiling = compiled.get(name) ?? compile(name);
  compiled.set(name, compiling);
  compiling.catch(() => compiled.delete(name));
  return compiling;
}
