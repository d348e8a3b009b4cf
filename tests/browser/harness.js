// Serves the built site under a sub-path, with no special headers, and opens it in a browser.

import { once } from "node:events";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";
import sirv from "sirv";

import { npmPackages } from "./tools.js";

const BASE = "/some/where/";
const BLANK = '<!doctype html><title>Blank</title><link rel="icon" href="data:,">';

async function launch({ firefox: isFirefox, args }) {
  if (!isFirefox) return chromium.launch({ executablePath: process.env.CHROMIUM, args });
  // Playwright 1.66 opens no page in Firefox 153 ESR, which lacks emulation.setMediaFeaturesOverride.
  const driver = `${npmPackages("playwright-core@1.64.1")}/playwright-core/index.mjs`;
  const { firefox } = await import(pathToFileURL(driver));
  return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX });
}

/**
 * `folders` maps further paths of the site, such as "bench/", to folders. `launching` can ask for
 * `firefox`, or give Chromium `args`. The site's `intercept(path, response)`, if one is set, answers
 * a request by returning true.
 */
export async function start(folders = {}, launching = {}) {
  const roots = Object.entries({ ...folders, "": folders[""] ?? "dist" });
  const handlers = roots.map(([path, folder]) => [BASE + path, sirv(folder, { dev: true })]);
  const server = createServer((request, response) => {
    if (request.url === `${BASE}blank.html`) {
      return response.writeHead(200, { "content-type": "text/html" }).end(BLANK);
    }
    const [prefix, handle] = handlers.find(([prefix]) => request.url.startsWith(prefix)) ?? [];
    if (!handle) return response.writeHead(404).end();
    const path = request.url.slice(BASE.length).replace(/\?.*/, "") || "index.html";
    if (site.intercept?.(path, response) === true) return;
    request.url = request.url.slice(prefix.length - 1);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const browser = await launch(launching);

  /**
   * The page's `problems` are its console errors and its requests to other origins. The site is
   * kept for offline use only with `serviceWorkers: "allow"`.
   */
  async function newPage(options = {}) {
    const context = await browser.newContext({ serviceWorkers: "block", ...options });
    const page = await context.newPage();
    page.problems = [];
    context.on("console", (message) => {
      if (message.type() === "error") page.problems.push(message.text());
    });
    context.on("weberror", (error) => page.problems.push(error.error().message));
    context.on("request", (request) => {
      const url = new URL(request.url());
      if (url.protocol !== "data:" && url.origin !== origin) page.problems.push(url.href);
    });
    return page;
  }

  async function close() {
    await browser.close();
    server.close();
  }

  const site = { url: origin + BASE, browser, newPage, close };
  return site;
}
