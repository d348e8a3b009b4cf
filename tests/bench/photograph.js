// What the rows on ResNet-18 share: its sample photograph, for each side.

export const [SIZE, CLASSES, TABBY] = [224, 1000, 281];

export const photograph = async (folder) => (await fetch(`${folder}cat.png`)).blob();
export const asking = (image) => ({ input: { image }, target: TABBY, scale: "logit" });

/** The photograph, on a canvas that can be painted over. */
export async function pixelsOf(folder) {
  const context = new OffscreenCanvas(SIZE, SIZE).getContext("2d");
  const options = { colorSpaceConversion: "none" };
  context.drawImage(await createImageBitmap(await photograph(folder), options), 0, 0);
  return context;
}

export async function toInput(folder, contexts) {
  const { mean, std } = (await (await fetch(`${folder}manifest.json`)).json()).input.image;
  const area = SIZE * SIZE;
  const data = new Float32Array(contexts.length * 3 * area);
  contexts.forEach((context, copy) => {
    const pixels = context.getImageData(0, 0, SIZE, SIZE).data;
    for (let i = 0; i < 3 * area; i++) {
      const channel = Math.floor(i / area);
      const level = pixels[4 * (i % area) + channel] / 255;
      data[copy * 3 * area + i] = (level - mean[channel]) / std[channel];
    }
  });
  return { data, shape: [3, SIZE, SIZE] };
}
