// The public types for setting up a user's model. They mirror crate/src/schema/setup.rs.

import type { Failure } from "./error.js";
import type { LoadOptions, Manifest, Model, Reading, ResultRecord, Value } from "./types.js";

/** What a user has brought. Without a table, the model's own sample stands in. */
export interface Kit {
  model: File[];
  table: File | null;
}

/** Whatever is left out keeps the model's word or the table's. docs/your-model.md has each key. */
export interface Choices {
  title?: string;
  reading?: Reading;
  label?: string;
  adverse?: Value;
  check_scores?: string;
  ignore?: string[];
  keep?: string[];
  inputs?: { [input: string]: string };
  separate?: string[];
  fields?: { [column: string]: { [key: string]: unknown } };
  output?: { [key: string]: unknown };
  protected_confirmed?: boolean;
  anyway?: boolean;
  seed?: number;
}

export interface ColumnPreview {
  name: string;
  content: "number" | "whole" | "category" | "identifier" | "empty";
  role: "input" | "outcome" | "scores" | "unused";
  missing: number;
  range: [number, number] | null;
  values: Value[];
  first: Value[];
  suspects: number[];
}

export interface Check {
  kind: "range" | "saturation" | "direction" | "reconciliation";
  verdict: "skipped" | "passed" | "doubtful" | "failed";
  message: string;
}

export interface Review {
  table: {
    rows: number;
    reading: Reading;
    sheets: string[];
    columns: ColumnPreview[];
    label: string | null;
    adverse: Value;
    check_scores: string | null;
    notes: string[];
  } | null;
  manifest: Manifest | null;
  fields: { name: string; label: string }[];
  inputs: { input: string; column: string | null }[];
  by_position: boolean;
  output_unsure: boolean;
  one_hot: { name: string; columns: string[]; dropped: boolean }[];
  /** What must be corrected before the model can be used or trained. */
  problem: Failure | null;
  checks: Check[];
}

export interface Epoch {
  number: number;
  of: number;
  training_loss: number;
  validation_loss: number | null;
}

export interface Training {
  auc: number;
  auc_error: number;
  logistic_auc: number;
  training_rows: number;
  held_out_rows: number;
  epochs: Epoch[];
  fields: string[];
  left_out: string[];
  notes: string[];
}

export type TrainingRecord = Omit<ResultRecord<Training>, "request"> & { request: Choices };

export interface DeskOptions {
  signal?: AbortSignal;
  /** Bytes of the table read so far. */
  onProgress?: (progress: { loaded: number; total: number }) => void;
  onEpoch?: (epoch: Epoch) => void;
}

/** One worker, which keeps the last table parsed. No call changes the kit that it is given. */
export interface Desk {
  /** A new kit, in which these files replace the model, the table or both. */
  add(kit: Kit | null, files: Iterable<File>, options?: DeskOptions): Promise<Kit>;
  review(kit: Kit, choices?: Choices, options?: DeskOptions): Promise<Review>;
  train(
    kit: Kit,
    choices: Choices,
    options?: DeskOptions,
  ): Promise<{ record: TrainingRecord; kit: Kit }>;
  /** The model folder as one zip, with the table as its sample. */
  save(kit: Kit, choices?: Choices, options?: DeskOptions): Promise<File>;
  /** The model takes over the worker, so its table is not parsed again. */
  open(kit: Kit, choices?: Choices, options?: LoadOptions): Promise<Model>;
  zip(files: Map<string, Blob>, name: string, options?: DeskOptions): Promise<File>;
  unzip(archive: Blob, options?: DeskOptions): Promise<File[]>;
  /** For the site's classroom: one step of a task of `crate/src/schema/course.rs`, on a file. */
  course(file: File, order: string): Promise<unknown>;
  /** Ends the worker. A later call starts another. */
  dispose(): void;
}
