// Serves the built site under a sub-path, with no special headers, and opens it in Chromium.

import { once } from "node:events";
import { createServer } from "node:http";

import { chromium } from "playwright-core";
import sirv from "sirv";

const BASE = "/some/where/";
const BLANK = '<!doctype html><title>Blank</title><link rel="icon" href="data:,">';

/** `folders` maps further paths of the site, such as "bench/", to folders. */
export async function start(folders = {}) {
  const roots = Object.entries({ ...folders, "": "dist" });
  const handlers = roots.map(([path, folder]) => [BASE + path, sirv(folder, { dev: true })]);
  const server = createServer((request, response) => {
    if (request.url === `${BASE}blank.html`) {
      return response.writeHead(200, { "content-type": "text/html" }).end(BLANK);
    }
    const [prefix, handle] = handlers.find(([prefix]) => request.url.startsWith(prefix)) ?? [];
    if (!handle) return response.writeHead(404).end();
    request.url = request.url.slice(prefix.length - 1);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });

  /** The page's `problems` are its console errors and its requests to other origins. */
  async function newPage(options = {}) {
    const context = await browser.newContext(options);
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

  return { url: origin + BASE, browser, newPage, close };
}
