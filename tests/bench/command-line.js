// Timing the command line, from the start of its process to the end.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";

export const CLI = "target/release/rushlight";

/** The flag for a table's first rows. */
export function firstRows(table, count) {
  const [file, lines] = ["target/bench/rows.csv", readFileSync(table, "utf8").split("\n")];
  mkdirSync("target/bench", { recursive: true });
  writeFileSync(file, lines.slice(0, count + 1).join("\n"));
  return ["--data", file];
}

/** Milliseconds by the clock and in the processor. It is stopped after `cap` of the former. */
export async function timeCommand(args, cap) {
  // The shell's `times` is the portable way to learn a child's processor time.
  const script = '"$@"; status=$?; times >&2; exit $status';
  const started = performance.now();
  const shell = spawn("sh", ["-c", script, "sh", CLI, ...args], { detached: true });
  const timer = cap && setTimeout(() => process.kill(-shell.pid), cap);
  const [output, remarks, [status]] = await Promise.all([
    text(shell.stdout),
    text(shell.stderr),
    once(shell, "exit").finally(() => clearTimeout(timer)),
  ]);
  const elapsed = performance.now() - started;
  if (status === null) return { elapsed, share: 0 };
  const lines = remarks.trim().split("\n");
  if (status !== 0) return { refused: lines.at(-3) };
  const spans = [...lines.at(-1).matchAll(/(\d+)m([\d.]+)s/g)];
  const cpu = spans.reduce((sum, [, minutes, seconds]) => sum + 6e4 * minutes + 1e3 * seconds, 0);
  return { elapsed, cpu, output };
}
