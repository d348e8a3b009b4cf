// RISE with 128 masks, on ResNet-18 at 224 × 224.
//
// A record does not hold its masks, so the peer gets masks of its own, which cost it the same.
// The two sides are compared on the whole image and on the first few of those.

const [MASKS, COMPARED, SIZE, CELLS, CLASSES, TABBY] = [128, 8, 224, 7, 1000, 281];

export const model = "resnet18";
export const target = 2.5;
export const batchSizes = [1, 2, 4, 16];
export const command = "explain";

const photograph = async (folder) => (await fetch(`${folder}cat.png`)).blob();
const asking = (image) => ({ input: { image }, target: TABBY, scale: "logit" });

export const request = async (folder) => ({
  ...asking(await photograph(folder)),
  method: "rise",
  samples: MASKS,
});

/** The photograph with about half of its cells grey. Copy 0 is whole. */
async function maskedCopy(folder, copy) {
  const context = new OffscreenCanvas(SIZE, SIZE).getContext("2d");
  const bitmap = await createImageBitmap(await photograph(folder), {
    colorSpaceConversion: "none",
  });
  context.drawImage(bitmap, 0, 0);
  context.fillStyle = "grey";
  const side = SIZE / CELLS;
  for (let cell = 0; cell < CELLS ** 2; cell++) {
    const hidden = Math.imul(copy * (cell + 1) ** 2, 0x9e3779b1) < 0;
    if (hidden)
      context.fillRect((cell % CELLS) * side, Math.floor(cell / CELLS) * side, side, side);
  }
  return context;
}

export async function ourAnswers({ result, provenance }, model, folder) {
  if (provenance.samples !== MASKS) throw new Error(`${provenance.samples} masks were scored`);
  const answers = [result.score];
  for (let copy = 1; copy < COMPARED; copy++) {
    const image = await (await maskedCopy(folder, copy)).canvas.convertToBlob();
    answers.push((await model.score(asking(image))).result.scores[0]);
  }
  return answers;
}

export async function peerInput(folder) {
  const { mean, std } = (await (await fetch(`${folder}manifest.json`)).json()).input.image;
  const area = SIZE * SIZE;
  const data = new Float32Array(MASKS * 3 * area);
  for (let copy = 0; copy < MASKS; copy++) {
    const pixels = (await maskedCopy(folder, copy)).getImageData(0, 0, SIZE, SIZE).data;
    for (let i = 0; i < 3 * area; i++) {
      const channel = Math.floor(i / area);
      const level = pixels[4 * (i % area) + channel] / 255;
      data[copy * 3 * area + i] = (level - mean[channel]) / std[channel];
    }
  }
  return { data, shape: [3, SIZE, SIZE] };
}

export const peerAnswers = (logits) =>
  Array.from({ length: COMPARED }, (_, copy) => logits[copy * CLASSES + TABBY]);
