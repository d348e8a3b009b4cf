// PDP and ICE over 4,000 rows and 50 points, on the 23-64-64-1 GELU network.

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
  const { fields, sample } = (await (await fetch(`${folder}manifest.json`)).json()).input.table;
  const lines = (await (await fetch(folder + sample)).text()).trim().split("\n");
  const [header, ...rows] = lines.map((line) => line.split(","));
  if (rows.length !== ROWS || result.grid.length !== POINTS) {
    throw new Error(`the work is ${rows.length} rows by ${result.grid.length} points`);
  }
  const encode = (row, point) =>
    fields.map(({ name, steps: [{ standardise }] }) => {
      const value = name === FEATURE ? point : row[header.indexOf(name)];
      return (value - standardise.mean) / standardise.sd;
    });
  const inputs = rows.flatMap((row) => result.grid.flatMap((point) => encode(row, point)));
  return { data: Float32Array.from(inputs), shape: [fields.length] };
}

export function peerAnswers(outputs, { result }) {
  const means = Array(POINTS).fill(0);
  outputs.forEach((output, i) => (means[i % POINTS] += output / ROWS));
  const curves = result.rows.flatMap((row) => outputs.slice((row - 1) * POINTS, row * POINTS));
  return [...means, ...curves];
}
