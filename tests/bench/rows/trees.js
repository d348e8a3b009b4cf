// Scores of 200,000 different rows under 300 XGBoost trees of depth 6. Both sides read one ONNX file.

const ROWS = 200_000;

export const model = "taiwan-all-fields";
export const exporter = "trees.py";
export const target = 2;
export const batchSizes = [250, 1000, 4000, 20_000, 200_000];
export const command = "score";

/** The sample's rows, with every other field taken from a further row in each round. */
async function rows(folder) {
  const { fields, sample } = (await (await fetch(`${folder}manifest.json`)).json()).input.table;
  const lines = (await (await fetch(folder + sample)).text()).trim().split("\n");
  const [header, ...cells] = lines.map((line) => line.split(","));
  const known = cells.map((row) => fields.map(({ name }) => Number(row[header.indexOf(name)])));
  return Array.from({ length: ROWS }, (_, at) => {
    const round = Math.floor(at / known.length);
    const [own, other] = [at, at + round].map((row) => known[row % known.length]);
    return own.map((value, field) => (field % 2 === round % 2 ? other[field] : value));
  });
}

export async function request(folder) {
  const table = await rows(folder);
  const lines = [table[0].map((_, at) => `x${at + 1}`), ...table].map((row) => row.join(","));
  return { data: new Blob([lines.join("\n")]) };
}

export const ourAnswers = ({ result }) => result.scores;

export async function peerInput(folder) {
  const table = await rows(folder);
  return { data: Float32Array.from(table.flat()), shape: [table[0].length] };
}

export const peerAnswers = (outputs) => outputs;
