// What the rows on the 23-64-64-1 GELU network share: its tables, encoded for a peer.

/** `table` is "sample" or "background". `encode` takes a row, and values that replace its own. */
export async function applicants(folder, table) {
  const spec = (await (await fetch(`${folder}manifest.json`)).json()).input.table;
  const lines = (await (await fetch(folder + spec[table])).text()).trim().split("\n");
  const [header, ...rows] = lines.map((line) => line.split(","));
  const encode = (row, changes = {}) =>
    spec.fields.map(({ name, steps: [{ standardise }] }) => {
      const value = changes[name] ?? row[header.indexOf(name)];
      return (value - standardise.mean) / standardise.sd;
    });
  return { rows, encode, width: spec.fields.length };
}
