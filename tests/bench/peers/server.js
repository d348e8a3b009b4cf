// Serves the peer cross-origin isolated, which its threads need.

import { once } from "node:events";
import { createServer } from "node:http";

import sirv from "sirv";

import { PEER_FOLDER } from "./files.js";

export async function servePeer(library) {
  const folders = ["dist", "tests/bench", library, PEER_FOLDER];
  const handlers = folders.map((folder) => sirv(folder, { dev: true }));
  const server = createServer((request, response) => {
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
    const attempt = ([handler, ...rest]) =>
      handler(request, response, rest.length > 0 ? () => attempt(rest) : undefined);
    attempt(handlers);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close() };
}
