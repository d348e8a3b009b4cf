// The classroom, as a student uses it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { test } from "node:test";

import {
  begin,
  experiment,
  explain,
  form,
  give,
  predict,
  SHIPPED,
  solved,
  wrongAnswer,
} from "./classroom.js";
import { assertAccessible, button, needs, region, useSite } from "./site.js";

const open = useSite();
const CODE = "Sample 17";

for (const file of SHIPPED) {
  const isLarge = /^model = "sentiment"/m.test(await readFile(file, "utf8"));
  const options = !isLarge
    ? {}
    : process.env.RUSHLIGHT_SLOW
      ? needs("sentiment")
      : { skip: "slow" };
  test(`${basename(file)} refuses wrong answers and accepts right ones`, options, async (t) => {
    const [[exercise], page] = await Promise.all([solved([file], [CODE]), open(t, "#/classroom")]);
    if (isLarge) page.setDefaultTimeout(600_000);
    await begin(page, CODE);
    await button(page, exercise.outline.title).click();
    await predict(page, exercise.paper);
    await experiment(page, exercise.paper);
    await explain(page, exercise, true);
    assert.deepEqual(page.problems, []);
  });
}

test("progress outlasts a reload, belongs to its code, and the pages are accessible", async (t) => {
  const [{ outline, paper, key }] = await solved([SHIPPED[1]], [CODE]);
  const viewport = { width: 360, height: 740 };
  const page = await open(t, `#/classroom?v=1&exercise=${outline.id}`, { viewport });
  await page.getByText("Enter a student code to begin.").waitFor();
  await assertAccessible(page);
  await begin(page, CODE, "Sample Student");
  await predict(page, paper);
  await page.locator(".term").first().click();
  assert.doesNotMatch(await page.getByRole("dialog").textContent(), /does not have/);
  await page.keyboard.press("Escape");

  const [first, solution] = [paper.questions[0], key.solutions[1]];
  const [question, written] = [form(page, first.id), form(page, paper.questions.at(-1).id)];
  await button(question, "Hint").click();
  await give(page, first, wrongAnswer(first, solution));
  await written.getByRole("textbox").fill("A draft");
  await page.reload();
  await question.getByText("✗ Not right.").waitFor();
  assert.equal(await written.getByRole("textbox").inputValue(), "A draft");
  await button(question, "Show the answer").click();
  await question.getByText(solution.shown.markdown).waitFor();
  assert.ok(await question.getByRole("textbox").isDisabled());
  await page.locator('.finding[data-state="done"]').waitFor();
  await assertAccessible(page);

  await button(page, "Exercises").click();
  const standing = region(page, "Exercises").getByText(`1 of ${paper.questions.length} answered`);
  for (const [code, count] of [
    ["another", 0],
    [CODE.toUpperCase(), 1],
  ]) {
    await button(page, "Change").click();
    await begin(page, code);
    await button(page, "Download hand-in").waitFor();
    assert.equal(await standing.count(), count);
  }
  assert.deepEqual(page.problems, []);
});
