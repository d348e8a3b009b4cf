// Replays and model cards. They mirror crate/src/schema; docs/formats.md describes them.

import type {
  AnyRecord,
  Content,
  Manifest,
  MethodInfo,
  Request,
  StudyRecord,
  Value,
} from "./types.js";

export interface ReplayRequest {
  record: AnyRecord;
  /** The tables that the record was made with, unless they were the model's own. */
  data?: Content;
  background?: Content;
  /** Columns that a bare ONNX model did not take as inputs. */
  ignore?: string[];
}

export interface Replay {
  format: number;
  verdict: "identical" | "within-tolerance" | "different";
  summary: string;
  changes: {
    what: "model" | "data" | "background" | "version" | "build";
    recorded: string | null;
    now: string | null;
    text: string;
  }[];
  /** The worst first, and 20 at most. */
  differences: { place: string; recorded: string; replayed: string; tolerated: boolean }[];
  compared: number;
  differing: number;
  tolerance: number;
  notes: string[];
}

export interface CardAnalysis {
  section: "data" | "soundness" | "outcomes" | "monitoring" | "explanations" | "internals";
  title: string;
  summary: string;
  paper: string;
  request: Request;
  /** With neither of these, it has yet to run. */
  record?: StudyRecord;
  not_run?: string;
}

export interface Card {
  format: number;
  date?: string;
  provenance: AnyRecord["provenance"];
  seed: number;
  manifest: Manifest;
  data: {
    cases: number;
    own_sample: boolean;
    label: string | null;
    adverse: Value;
    known_outcomes: number;
    adverse_outcomes: number;
    missing: number[];
  };
  checks: { kind: string; verdict: string; message: string }[];
  methods: MethodInfo[];
  analyses: CardAnalysis[];
  statements: { [key: string]: string };
  citations: { as_of: string; sources: { source: string; says: string; see: string }[] };
}
