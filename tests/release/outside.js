// What the checks of installs share: an empty folder, the manual's examples, and the right answer.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";

export const CLI = resolve("target/release/rushlight");

/** A folder outside the checkout, and a way to run a program in it. */
export function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), "rushlight-install-"));
  after(() => rmSync(folder, { recursive: true }));
  const run = (program, args, options) =>
    execFileSync(program, args, { cwd: folder, encoding: "utf8", stdio: "pipe", ...options });
  return { folder, run };
}

/** The first block of code in `language` on a page of the manual. */
export const example = (page, language) =>
  readFileSync(`docs/${page}.md`, "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];

export const EXPLAIN = "explain taiwan --row 1 --method ig --json".split(" ");

/** What the checkout's own command line gives for the examples. */
export const { parts: PARTS } = JSON.parse(execFileSync(CLI, EXPLAIN)).result;

/** Each line must name its part and end in its attribution. */
export function assertLines(lines, parts = PARTS, key = "name") {
  assert.equal(lines.length, parts.length);
  parts.forEach((part, at) => {
    assert.ok(lines[at].startsWith(`${part[key]} `), lines[at]);
    assert.ok(Math.abs(lines[at].split(" ").at(-1) - part.attribution) < 1e-4, lines[at]);
  });
}
