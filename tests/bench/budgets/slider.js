// From moving a slider to the frame that shows the new Integrated Gradients bars.
/* global moveSlider, untilDrawn */

import { sitePage } from "../pages.js";
import { median, rounded } from "../results.js";

export const [limit, unit] = [50, "ms"];

const MOVES = 40;

export async function measure(site) {
  const page = await sitePage(site);
  const times = [];
  while (times.length < MOVES)
    times.push((await page.evaluate(() => untilDrawn(moveSlider))).elapsed);
  const [third, , slowest] = times.toSorted((a, b) => a - b).slice(-3);
  const detail = `95th percentile; median ${rounded(median(times))}, slowest ${rounded(slowest)}`;
  return { ours: third, detail };
}
