// The site's memory after 20 model switches and 1,000 explanations, as a share of that before them.
/* global moveSlider, untilDrawn */

import { memoryOf } from "../../browser/probe.js";
import { drawn, goTo, sitePage } from "../pages.js";

export const [limit, unit] = [110, "%"];

/** The last is where memory is read. */
const VIEWS = ["table german", "image collateral", "table mortgage", "table taiwan"];

async function use(page, switches, explanations) {
  for (let at = 0; at < switches; at++) {
    const [kind, model] = VIEWS[at % VIEWS.length].split(" ");
    await goTo(page, `#/explain/${kind}?v=1&model=${model}`);
    await drawn(page);
  }
  await page.evaluate(async (count) => {
    for (let done = 0; done < count; done++) await untilDrawn(moveSlider);
  }, explanations);
  return memoryOf(page);
}

export async function measure(site) {
  const page = await sitePage(site);
  const before = await use(page, VIEWS.length, 100);
  const after = await use(page, 20, 1000);
  return {
    ours: (100 * after.total) / before.total,
    detail: `${before.text} became ${after.text}`,
  };
}
