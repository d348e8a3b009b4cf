export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const rounded = (value) => Number(value.toPrecision(3));

export function largestGap(ours, theirs) {
  if (ours.length === 0 || ours.length !== theirs.length) return Infinity;
  return ours.reduce((gap, value, i) => Math.max(gap, Math.abs(value - theirs[i])), 0);
}

/** The largest of some `[name, value]` pairs, and a line on the leading few. */
export function worst(found) {
  const sorted = found.toSorted((a, b) => b[1] - a[1]);
  const leading = sorted.slice(0, 6).map(([name, value]) => `${name} ${rounded(value)}`);
  return { ours: sorted[0][1], detail: `largest of ${found.length}: ${leading.join(", ")}` };
}

/** A table leaves out `detail`, which was shown as each result came. */
export function print(results, json) {
  if (json) return console.log(JSON.stringify(results));
  const columns = new Set(results.flatMap(Object.keys));
  columns.delete("detail");
  console.table(results, [...columns]);
}
