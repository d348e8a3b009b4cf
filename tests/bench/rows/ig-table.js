// Integrated Gradients for 256 rows at 64 steps, beside TensorFlow.js's gradients on the same paths.

import { applicants } from "../applicants.js";

const [ROWS, STEPS] = [256, 64];

export const model = "taiwan-all-fields";
export const peer = "tfjs.js";
export const target = 8;
export const batchSizes = [256, 1024, 4096, 16_384];
export const command = "explainAll";

export const request = () => ({
  method: "ig",
  first: ROWS,
  samples: STEPS,
  settings: { baseline: "zeros", rule: "right-riemann" },
});

export const ourAnswers = (records) =>
  records.flatMap(({ result }) => result.parts.map((part) => part.attribution));

let points;

export async function peerInput(folder) {
  const { rows, encode, width } = await applicants(folder, "sample");
  points = rows.slice(0, ROWS).map((row) => encode(row));
  const path = (point) =>
    Array.from({ length: STEPS }, (_, step) => point.map((x) => (x * (step + 1)) / STEPS));
  return { data: Float32Array.from(points.flatMap(path).flat()), shape: [width] };
}

export const peerAnswers = (gradients) =>
  points.flatMap((point, row) =>
    point.map((x, input) => {
      const along = Array.from(
        { length: STEPS },
        (_, step) => gradients[(row * STEPS + step) * point.length + input],
      );
      return (x * along.reduce((sum, slope) => sum + slope)) / STEPS;
    }),
  );
