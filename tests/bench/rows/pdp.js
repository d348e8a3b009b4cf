// PDP and ICE over 4,000 rows and 50 points, on the 23-64-64-1 GELU network.

import { applicants } from "../applicants.js";

const [ROWS, POINTS, FEATURE] = [4000, 50, "BILL_AMT1"];

export const model = "taiwan-all-fields";
export const target = 4;
export const batchSizes = [250, 1000, 4000, 20_000, 200_000];
export const command = "effect";

export const request = () => ({
  method: "ice",
  features: [FEATURE],
  scale: "logit",
  settings: { points: POINTS },
});

export const ourAnswers = ({ result }) => [...result.values, ...result.curves.flat()];

export async function peerInput(folder, { result }) {
  const { rows, encode, width } = await applicants(folder, "sample");
  if (rows.length !== ROWS || result.grid.length !== POINTS) {
    throw new Error(`the work is ${rows.length} rows by ${result.grid.length} points`);
  }
  const inputs = rows.flatMap((row) =>
    result.grid.flatMap((point) => encode(row, { [FEATURE]: point })),
  );
  return { data: Float32Array.from(inputs), shape: [width] };
}

export function peerAnswers(outputs, { result }) {
  const means = Array(POINTS).fill(0);
  outputs.forEach((output, i) => (means[i % POINTS] += output / ROWS));
  const curves = result.rows.flatMap((row) => outputs.slice((row - 1) * POINTS, row * POINTS));
  return [...means, ...curves];
}
