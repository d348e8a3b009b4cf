// What `validate` returns. It mirrors crate/src/schema/study.rs.

import type { MethodInfo, Value } from "./types.js";

export interface AnalysisInfo extends MethodInfo {
  /** The question that it answers. */
  family: string;
  needs: "nothing" | "outcomes" | "retraining";
  /** Whether it looks at one case, the request's `input`, in place of many. */
  case: "never" | "optional" | "required";
  /** Whether a request can name fields in `features`. */
  features: boolean;
}

export type Flag = "good" | "noise" | "concern";

/** Reads as "500 rows". */
export interface Extent {
  count: number;
  unit: string;
}

export interface Study {
  analysis: string;
  title: string;
  findings: { text: string; flag?: Flag }[];
  basis: Extent[];
  methods?: {
    id: string;
    name: string;
    reference: string | null;
    samples: Extent | null;
    settings: { [key: string]: Value };
  }[];
  tables: StudyTable[];
  charts?: StudyChart[];
  notes?: string[];
}

/** `error` is a standard error, and `interval` covers 95%. */
export type Cell =
  | null
  | string
  | number
  | { value: number; error?: number; interval?: [number, number]; flag?: Flag };

export interface StudyTable {
  id: string;
  title: string;
  caption?: string;
  columns: { id: string; label: string; percent?: boolean }[];
  /** `case` is counted from 1, as `input.row` is. */
  rows: { id?: string; case?: number; cells: Cell[] }[];
  /** It holds a chart's points, and is too long to read. */
  points?: boolean;
}

export interface StudyChart {
  id: string;
  title: string;
  table: string;
  measure: string;
  view:
    | { matrix: { range: [number, number] } }
    | { bars: { values: string[] } }
    | { curves: { x: string; values: string[]; guides?: string[] } }
    | { scatter: { x: string; values: string[] } }
    | { beeswarm: { values: string[]; shades: string[] } };
  /** Charts of one group are alternatives, such as one per field. */
  group?: string;
}
