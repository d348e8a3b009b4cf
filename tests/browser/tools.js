// npm packages that only benchmarks and release checks need. They are installed on first use in the
// user's cache folder, and stay out of the project's own packages.

import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "rushlight");

/** Runs a program with its output on standard error, since standard output is kept for results. */
export const call = (program, args, options) =>
  execFileSync(program, args, { stdio: ["ignore", 2, 2], ...options });

/** The node_modules folder that holds `pinned`, each given as name@version. */
export function npmPackages(...pinned) {
  const folder = join(CACHE, "npm", pinned[0].replace(/\W+/g, "-").replace(/^-/, ""));
  const mark = join(folder, ".complete");
  if (!existsSync(mark)) {
    call("npm", ["install", "--ignore-scripts", "--no-audit", "--prefix", folder, ...pinned]);
    writeFileSync(mark, "");
  }
  return join(folder, "node_modules");
}
