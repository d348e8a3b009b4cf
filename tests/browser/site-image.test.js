// Heatmaps on the samples, on painted images, and on the files that people bring.

import assert from "node:assert/strict";
import test from "node:test";

import * as site from "./site.js";

const { chance, list, record, result } = site;
const open = site.useSite();

/** The place of a map's largest value, in shares of its width and height. */
function peak({ width, height, values }) {
  const at = values.indexOf(Math.max(...values));
  return [((at % width) + 0.5) / width, (Math.floor(at / width) + 0.5) / height];
}

/** A 500 × 334 image whose left half is red, made by the browser's own encoder. */
async function halfRed(page, type, right) {
  const draw = ([type, right]) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 500, height: 334 });
    const pen = canvas.getContext("2d");
    ["red", right].forEach((colour, half) => {
      pen.fillStyle = colour;
      pen.fillRect(250 * half, 0, 250, 334);
    });
    return canvas.toDataURL(type).split(",")[1];
  };
  return Buffer.from(await page.evaluate(draw, [type, right]), "base64");
}

/** The same JPEG file, marked as needing a quarter turn clockwise. */
function turned(jpeg) {
  const exif = "ffe10022 457869660000 4d4d002a00000008 0001 011200030000000100060000 00000000";
  const marker = Buffer.from(exif.replaceAll(" ", ""), "hex");
  return Buffer.concat([jpeg.subarray(0, 2), marker, jpeg.subarray(2)]);
}

async function choose(page, name, buffer) {
  await page
    .getByLabel("Choose your own image")
    .setInputFiles({ name, buffer, mimeType: "image/*" });
  await page.getByText("Choose your own image").waitFor();
}

/** The colours at the top right and bottom left of the image under the heatmap. */
async function corners(page) {
  const canvas = (await result(page, "grad-cam")).locator("canvas");
  return canvas.evaluate((canvas) =>
    [1, -1].map((side) => {
      const [x, y] = [canvas.width / 2 + 150 * side, 240 - 150 * side];
      const pixel = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
      return [...pixel.slice(0, 3)].map((channel) => Number(channel > 128)).join("");
    }),
  );
}

test("Grad-CAM and RISE agree on the damage, and painting over it lowers the score", async (t) => {
  const page = await open(t, "#/explain/image?v=1");
  const [x, y] = peak((await record(page, "grad-cam")).result.map);
  const panel = await result(page, "grad-cam");
  await panel.getByText("The strongest evidence for “Damaged”").waitFor();
  await site.assertAccessible(page);

  // The yellow end of the scale is drawn where the record has its peak.
  const brightest = await panel.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData((canvas.width - 480) / 2, 0, 480, 480);
    const yellowness = (at) => data[4 * at] + data[4 * at + 1] - 2 * data[4 * at + 2];
    let best = 0;
    for (let at = 0; at < 480 * 480; at++) if (yellowness(at) > yellowness(best)) best = at;
    return [(best % 480) / 480, Math.floor(best / 480) / 480];
  });
  assert.ok(Math.hypot(brightest[0] - x, brightest[1] - y) < 0.06, `${brightest} and ${[x, y]}`);

  await list(page, "Method").selectOption("rise");
  const [riseX, riseY] = peak((await record(page, "rise")).result.map);
  assert.ok(Math.hypot(riseX - x, riseY - y) < 0.2);
  await page.getByText("How this works").click();
  await page.getByText("Some of the masks that this run scored").waitFor();

  await list(page, "Method").selectOption("grad-cam");
  assert.ok((await chance(page)) > 90);
  await page.getByRole("slider", { name: "Brush" }).fill("0.4");
  const easel = page.locator(".easel canvas");
  const { width, height } = await easel.boundingBox();
  await easel.click({ position: { x: x * width, y: y * height } });
  assert.ok((await chance(page)) < 50);
  await page.goBack();
  await page.getByRole("heading", { name: /^Synthetic tile 1/ }).waitFor();
  assert.ok((await chance(page)) > 90);
  assert.deepEqual(page.problems, []);
});

test("files of every kind are shown upright, as the model saw them", async (t) => {
  const page = await open(t, "#/explain/image?v=1");
  await page.getByRole("slider", { name: "Opacity" }).fill("0");
  const [red, blue, white] = ["100", "001", "111"];
  const jpeg = await halfRed(page, "image/jpeg", "blue");
  // Two pixels of 16-bit grey: black, then white.
  const grey = Buffer.from(
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABEAAAAACB2fwVAAAADUlEQVR4nGNgYPj/HwADAgH/5ncLrgAAAABJRU5ErkJggg==",
    "base64",
  );
  for (const [name, file, expected] of [
    ["wide.jpg", jpeg, [blue, red]],
    ["turned.jpg", turned(jpeg), [red, blue]],
    ["clear.png", await halfRed(page, "image/png", "transparent"), [white, red]],
    ["grey.png", grey, [white, "000"]],
    ["wide.webp", await halfRed(page, "image/webp", "blue"), [blue, red]],
  ]) {
    await choose(page, name, file);
    assert.deepEqual(await corners(page), expected, name);
  }

  await choose(page, "phone.heic", Buffer.from("\0\0\0\x18ftypheic\0\0\0\0mif1heic", "latin1"));
  assert.match(await page.getByRole("alert").textContent(), /^phone\.heic: .*JPEG/);
  assert.deepEqual(await corners(page), [blue, red], "a refused file changes nothing");
  assert.equal(new URL(page.url()).hash, "#/explain/image?v=1");
  assert.deepEqual(page.problems, []);
});

test("an image equal to the baseline gets a blank map and a reason", async (t) => {
  const page = await open(t, "#/explain/image?v=1&method=ig");
  await result(page, "ig");
  await choose(
    page,
    "black.png",
    Buffer.from(
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
      "base64",
    ),
  );
  const panel = await result(page, "ig");
  await panel.getByRole("heading", { name: "The map is blank" }).waitFor();
  assert.match(
    await panel.locator(".note").first().textContent(),
    /no difference .* a black image/,
  );
  assert.equal(await site.colouredPixels(panel.locator("canvas")), 0);
  assert.doesNotMatch(await panel.textContent(), /NaN/);
});

test("any of ResNet's thousand classes can be explained", site.needs("resnet18"), async (t) => {
  const page = await open(t, "#/explain/image?v=1&model=resnet18");
  await page.getByRole("button", { name: "Download the model" }).click();
  assert.match((await record(page, "grad-cam")).result.target, /cat|tabby/);
  await list(page, "Class explained").selectOption({ label: "goldfish" });
  assert.equal((await record(page, "grad-cam")).result.target, "goldfish");
  assert.ok((await chance(page)) < 1);
  assert.deepEqual(page.problems, []);
});
