// The three ways to run a request. Each opens a shape, and gives `time(run)` and `close()`.
// A time has `elapsed`, with the `share` done if it was stopped at the cap, or else `refused`.
/* global load, probe, untilDrawn */

import { firstRows, timeCommand } from "../command-line.js";
import { drawn, goTo, packagePage, sitePage } from "../pages.js";
import { profile } from "./profile.js";
import { folderOf } from "./runs.js";

/** Milliseconds from which a run is profiled. */
const LONG = 1000;

const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Adds the processor time of all the browser's processes, which other programs disturb less. */
async function withCpu(site, work) {
  const session = await site.browser.newBrowserCDPSession();
  async function used() {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { cpuTime }) => sum + 1000 * cpuTime, 0);
  }
  const before = await used();
  const found = { ...(await work()), cpu: (await used()) - before };
  await session.detach();
  return found;
}

async function inPackage([{ command, request }, cap]) {
  const [signal, started] = [AbortSignal.timeout(cap), performance.now()];
  let share = 0;
  const onProgress = ({ done, total }) => (share = done / total);
  const outcome = await globalThis.model[command](request, { signal, onProgress }).then(
    () => ({}),
    (error) => (signal.aborted ? { share } : { refused: error.message }),
  );
  const elapsed = performance.now() - started;
  await probe.workerBytes();
  return { elapsed, ...outcome };
}

async function throughPackage(site, { id, text }, cap) {
  const page = await packagePage(site);
  await page.evaluate(
    async ([id, input]) => {
      globalThis.model = await load(`models/${id}/`);
      await globalThis.model.score({ input });
    },
    [id, text ? { text } : {}],
  );
  return {
    async time(run) {
      const work = () => page.evaluate(inPackage, [run, cap]);
      const found = await withCpu(site, work);
      const isLong = Math.min(found.elapsed, found.cpu) > LONG;
      return isLong ? { ...found, ...(await profile(page, work)) } : found;
    },
    close: () => page.context().close(),
  };
}

async function throughPage(site, { id, kind, text }, cap) {
  const page = await sitePage(site);
  const base = `#/explain/${kind}?v=1&model=${id}`;
  await goTo(page, `${base}&row=2&method=${kind === "table" ? "occlusion" : "gradient"}`);
  await drawn(page);
  return {
    async time({ command, request: { method, samples, settings } }) {
      // The page explains one case at a time, and draws all the effects at once.
      if (command !== "explain") return undefined;
      const set = Object.entries({ ...settings, ...(samples && { samples }) });
      const query = [
        ["method", method],
        text ? ["own[text]", text] : ["row", "1"],
        ...set.map(([key, value]) => [`set[${encodeURIComponent(method)}][${key}]`, value]),
      ].map(([key, value]) => `&${key}=${encodeURIComponent(written(value))}`);
      return withCpu(site, () =>
        page.evaluate(
          ([address, cap]) => untilDrawn(() => (location.hash = address), cap),
          [base + query.join(""), cap],
        ),
      );
    },
    close: () => page.context().close(),
  };
}

function throughCommandLine(_, { id }, cap) {
  const folder = folderOf(id);
  return {
    time({ request: { method, input: { row, text } = {}, features, first, samples, settings } }) {
      const flags = [
        ...Object.entries({ method, row, text, samples, feature: features?.[0] }),
        ...Object.entries(settings ?? {}).map(([key, value]) => [
          "set",
          `${key}=${written(value)}`,
        ]),
      ].flatMap(([flag, value]) => (value == null ? [] : [`--${flag}`, String(value)]));
      const data = first ? firstRows(`${folder}/sample.csv`, first) : [];
      return timeCommand(
        [features ? "effect" : "explain", folder, "--json", ...flags, ...data],
        cap,
      );
    },
    close() {},
  };
}

export const SURFACES = { package: throughPackage, page: throughPage, cli: throughCommandLine };
