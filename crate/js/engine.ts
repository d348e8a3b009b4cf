// Choosing and compiling one of the engine's four builds.

import { BUILD } from "./build.js";
import { download } from "./download.js";
import { RushlightError } from "./error.js";

/** A module with one function, which calls `f32x4.relaxed_madd` on its three parameters. */
// prettier-ignore
const RELAXED_PROBE = Uint8Array.of(
  0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00,
  0x01, 0x08, 0x01, 0x60, 0x03, 0x7b, 0x7b, 0x7b, 0x01, 0x7b,
  0x03, 0x02, 0x01, 0x00,
  0x0a, 0x0d, 0x01, 0x0b, 0x00, 0x20, 0x00, 0x20, 0x01, 0x20, 0x02, 0xfd, 0x85, 0x02, 0x0b,
);

interface Compiled {
  module: WebAssembly.Module;
  glue: string;
}

const compiled = new Map<string, Promise<Compiled>>();

async function compile(name: string): Promise<Compiled> {
  const address = (ending: string): URL =>
    new URL(`engine/${name}${ending}?${BUILD}`, import.meta.url);
  const file = await download(address("_bg.wasm"), {});
  try {
    return {
      module: await WebAssembly.compile(await file.arrayBuffer()),
      glue: address(".js").href,
    };
  } catch (error) {
    throw new RushlightError(
      "unsupported",
      `This browser cannot run Rushlight's WebAssembly (${(error as Error).message}). Update it.`,
    );
  }
}

export function compileEngine(readsTables: boolean, relaxedSimd: boolean): Promise<Compiled> {
  const relaxed = relaxedSimd && WebAssembly.validate(RELAXED_PROBE);
  const name = `${readsTables ? "tables" : "full"}${relaxed ? "-relaxed" : ""}`;
  const compiling = compiled.get(name) ?? compile(name);
  compiled.set(name, compiling);
  compiling.catch(() => compiled.delete(name));
  return compiling;
}
