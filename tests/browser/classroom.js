// Working an exercise as a student does, with the key that the command line computes natively.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";

import { button, enter, region } from "./site.js";

const readJson = async (path) => JSON.parse(await readFile(path, "utf8"));

export const SAMPLE = "www/exercises/sample.toml";
export const SHIPPED = (await readJson("www/exercises/course.json")).files
  .filter((name) => name !== "glossary.toml")
  .map((name) => `www/exercises/${name}`);

export const commandLine = async (...words) =>
  (await promisify(execFile)("target/release/rushlight", words, { maxBuffer: 1e8 })).stdout;

/** For each file and each code: its outline, paper and key. */
export async function solved(files, codes) {
  const flags = codes.flatMap((code) => ["--code", code]);
  const lines = await commandLine("exercise", ...files, ...flags, "--json");
  return lines.trim().split("\n").map(JSON.parse);
}

export async function begin(page, code, name = "") {
  await page.getByLabel("Your name").fill(name);
  await enter(page.getByLabel("Student code"), code);
}

export async function download(within, name) {
  const saving = (within.page?.() ?? within).waitForEvent("download");
  await button(within, name).click();
  const saved = await saving;
  const buffer = await readFile(await saved.path());
  return { name: saved.suggestedFilename(), mimeType: "application/octet-stream", buffer };
}

export const textFile = (name, text) => ({
  name,
  mimeType: "text/plain",
  buffer: Buffer.from(text),
});

/** An answer of the right form that is not among those accepted. */
export function wrongAnswer({ kind, options }, { answer, shown }) {
  if (kind === "number") return 3 * Math.abs(answer) + 7;
  if (kind === "changes") return Object.fromEntries(Object.entries(answer).slice(0, 1));
  const accepted = shown.markdown.split(/ \*(?:or|and)\* /);
  const [id] = options.find(([, text]) => !accepted.includes(text.markdown));
  return kind === "several" ? [id] : id;
}

async function change(page, model, changes) {
  const { fields } = (await readJson(`dist/models/${model}/manifest.json`)).input.table;
  const applicant = region(page, "Applicant");
  await applicant.locator(".form:not(.stale)").waitFor();
  for (const [name, value] of Object.entries(changes)) {
    const { label } = fields.find((field) => field.name === name);
    const field = applicant.locator(".field", { has: page.getByText(label, { exact: true }) });
    await enter(field.getByRole("textbox"), String(value));
  }
}

export const form = (page, id) => page.locator(`form[data-question="${id}"]`);

export async function give(page, { id, kind }, answer, model) {
  const question = form(page, id);
  if (kind === "changes") await change(page, model, answer);
  else if (kind === "number" || kind === "written")
    await question.getByRole("textbox").fill(String(answer));
  else if (await question.locator("select").count())
    await question.locator("select").selectOption(answer);
  else {
    for (const box of await question.locator("input").all()) {
      const isWanted = [answer].flat().includes(await box.getAttribute("value"));
      if (isWanted || kind === "several") await box.setChecked(isWanted);
    }
  }
  await question.locator('[type="submit"]').click();
}

export async function predict(page, { predict }) {
  // A case that is set by running a large model asks for its download first.
  const offer = button(page, "Download the model");
  await form(page, "prediction").or(offer).waitFor();
  if (await offer.count()) await offer.click();
  await form(page, "prediction").waitFor();
  assert.equal(await region(page, "Explorer").count(), 0, "the explorer waits for the prediction");
  await give(page, predict, predict.options[0]?.[0] ?? 1);
}

/** Opens each step, and sees the explorer draw something for it. */
export async function experiment(page, { experiments }) {
  const explorer = region(page, "Explorer");
  for (const [index, { open }] of experiments.entries()) {
    if (!open) continue;
    await button(page, `Open step ${index + 1}`).click();
    await explorer.locator(".offer, .card").first().waitFor();
    if (await explorer.locator(".offer").count()) await button(page, "Download the model").click();
    await explorer.locator('[data-state="done"], .verdict[data-done] ~ .sides').first().waitFor();
    assert.deepEqual(await explorer.getByRole("alert").allTextContents(), [], open);
  }
}

/** Answers every question rightly, after a wrong try if it `stumbles`. */
export async function explain(page, { outline, paper, key }, stumbles) {
  for (const [index, posed] of paper.questions.entries()) {
    const [solution, question] = [key.solutions[index + 1], form(page, posed.id)];
    if (posed.kind === "written") {
      await give(page, posed, "In my own words.");
      await question.getByText("Compare yours with this.").waitFor();
      continue;
    }
    if (stumbles) {
      await give(page, posed, wrongAnswer(posed, solution), outline.models[0]);
      assert.match(await question.locator(".told").textContent(), /^✗ Not right/, posed.id);
    }
    await give(page, posed, solution.answer, outline.models[0]);
    await question.getByText("✓ Right.").waitFor();
  }
  const marks = paper.questions.filter(({ kind }) => kind !== "written").length;
  await page.getByRole("heading", { name: `Done: ${stumbles ? 0 : marks} of ${marks}` }).waitFor();
}
