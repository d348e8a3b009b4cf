// A table of 3 million rows on the page, and tables past the limits. It prints what it measures.

import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { start } from "./harness.js";
import { idle, taiwan } from "./own.js";
import { button, list, region } from "./site.js";

const skip = !process.env.RUSHLIGHT_SLOW && "slow";
const [ROWS, COLUMNS] = [3_000_000, 20];

/** Amounts with cents, ratios to six places and counts, with some gaps. The last is the outcome. */
function writeTable(path, rows) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const cell = (_, at) =>
    at % 5 === 4 && random() < 0.05
      ? ""
      : (random() * [90000, 1, 600, 9000][at % 4]).toFixed([2, 6, 0, 2][at % 4]);
  const row = () => {
    const cells = Array.from({ length: COLUMNS - 1 }, cell);
    return `${cells},${Number(random() < cells[1] * 0.6)}\n`;
  };
  appendFileSync(path, `${Array.from({ length: COLUMNS - 1 }, (_, at) => `f${at}`)},bad\n`);
  for (let done = 0; done < rows; done += 50_000) {
    appendFileSync(path, Array.from({ length: Math.min(50_000, rows - done) }, row).join(""));
  }
}

/** The private memory of all the browser's processes, in bytes. */
async function memory(session) {
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const kilobytes = ({ id }) => {
    try {
      const status = readFileSync(`/proc/${id}/status`, "utf8");
      return [...status.matchAll(/Rss(?:Anon|Shmem):\s*(\d+)/g)].reduce(
        (sum, it) => sum + +it[1],
        0,
      );
    } catch {
      return 0;
    }
  };
  return 1024 * processInfo.reduce((sum, process) => sum + kilobytes(process), 0);
}

test("large tables", { skip }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "rushlight-"));
  const site = await start();
  // A private window would keep the saved copy of the table in memory, not on disk.
  const executablePath = process.env.CHROMIUM;
  const context = await chromium.launchPersistentContext(join(folder, "profile"), {
    executablePath,
  });
  t.after(async () => {
    await Promise.all([context.close(), site.close()]);
    rmSync(folder, { recursive: true });
  });
  const page = await context.newPage();
  page.setDefaultTimeout(300_000);
  await page.goto(`${site.url}#/your-model`);
  async function timed(name, work) {
    const started = performance.now();
    await work();
    t.diagnostic(`${name}: ${((performance.now() - started) / 1000).toFixed(1)} s`);
  }
  async function bring(...paths) {
    await page.locator("input[type=file]").setInputFiles(paths.map((it) => join(folder, it)));
    await idle(page);
  }
  async function train(label) {
    await list(page, "Outcome column").selectOption(label);
    await idle(page);
    await timed("Training", async () => {
      await button(page, "Train a model").click();
      await region(page, "Checks").waitFor();
    });
    return /AUC\s*([\d.]+)/.exec(await region(page, "Training").textContent())[1];
  }

  await t.test("the Taiwan rows train to an AUC of 0.77", async () => {
    appendFileSync(join(folder, "taiwan.csv"), taiwan());
    await bring("taiwan.csv");
    const auc = await train("default");
    t.diagnostic(`AUC: ${auc}`);
    assert.ok(auc >= 0.77);
    await button(page, "Forget everything").click();
  });

  await t.test("each limit is kept", async () => {
    writeTable(join(folder, "long.csv"), 5_001_000);
    appendFileSync(join(folder, "wide.csv"), `${"a,".repeat(2000)}b\n`.repeat(1000));
    appendFileSync(join(folder, "huge.csv"), "a,b\n1,2\n");
    truncateSync(join(folder, "huge.csv"), 2 ** 30 + 1);
    const causes = { "huge.csv": /1 GiB/, "wide.csv": /2,000 columns/, "long.csv": /5 million/ };
    for (const [name, cause] of Object.entries(causes)) {
      await timed(`Refusing ${name}`, () => bring(name));
      assert.match(await page.getByRole("alert").textContent(), cause);
    }
  });

  await t.test("3 million rows are explained in under three times their size", async () => {
    writeTable(join(folder, "small.csv"), 5_000);
    await bring("small.csv");
    await train("bad");
    writeTable(join(folder, "large.csv"), ROWS);
    await page.evaluate(() => {
      globalThis.seen = { stall: 0, shares: new Set() };
      let last = performance.now();
      setInterval(() => {
        const { seen } = globalThis;
        seen.stall = Math.max(seen.stall, -last + (last = performance.now()));
        seen.shares.add(document.querySelector(".working progress")?.value);
      }, 20);
    });
    const session = await context.browser().newBrowserCDPSession();
    const before = await memory(session);
    let peak = before;
    const watch = setInterval(async () => (peak = Math.max(peak, await memory(session))), 100);
    t.after(() => clearInterval(watch));

    await timed("Loading", () => bring("large.csv"));
    assert.match(await region(page, "Files").textContent(), /3,000,000 rows, 20 columns/);
    const done = page.locator('.finding[data-state="done"] h2').first();
    await timed("First explanation", async () => {
      await button(page, "Explain it").click();
      await done.waitFor();
    });
    await timed("The last row", async () => {
      await page.evaluate(
        (row) => (location.hash = `#/explain/table?v=1&model=yours&row=${row}`),
        ROWS,
      );
      await page.waitForTimeout(100);
      await done.waitFor();
    });
    clearInterval(watch);
    const [stall, shares] = await page.evaluate(() => [
      globalThis.seen.stall,
      globalThis.seen.shares.size,
    ]);
    const megabytes = [before, peak].map((bytes) => Math.round(bytes / 1e6));
    t.diagnostic(`Memory from ${megabytes.join(" to ")} MB; longest stall ${Math.round(stall)} ms`);
    assert.ok(shares > 5, "the progress bar moves");
    assert.ok(peak - before < 3 * ROWS * COLUMNS * 4);
  });
});
