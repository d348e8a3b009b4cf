// Serves dist/ on loopback, as any static host would.

import { createServer } from "node:http";

import sirv from "sirv";

const USUAL_PORT = 8080;
const server = createServer(sirv("dist", { dev: true, etag: true }));

server.once("error", (error) => {
  if (error.code !== "EADDRINUSE" || process.env.PORT) throw error;
  server.listen(0, "127.0.0.1");
});
server.on("listening", () =>
  console.log(`Rushlight is at http://127.0.0.1:${server.address().port}/`),
);
server.listen(Number(process.env.PORT ?? USUAL_PORT), "127.0.0.1");
