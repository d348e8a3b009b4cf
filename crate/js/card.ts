// Runs the analyses of a model card, which the engine has planned.

import type { Card, CardAnalysis } from "./audit-types.js";
import { RushlightError } from "./error.js";
import type { Request, RunOptions, StudyRecord } from "./types.js";

type Validate = (request: Request, options: RunOptions<StudyRecord>) => Promise<StudyRecord>;

/** Progress counts this many for each analysis. */
const STEPS = 1000;
/** These say that the analysis does not fit. Any other error ends the report. */
const REFUSALS = ["invalid-input", "invalid-model", "unsupported", "too-large"];

function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export async function fillCard(
  planned: Card,
  validate: Validate,
  { onProgress, ...options }: RunOptions<Card>,
): Promise<Card> {
  let card: Card = { ...planned, date: today() };
  const waiting = card.analyses.filter((analysis) => analysis.not_run === undefined);
  const report = (done: number, partial: Card | null): void =>
    onProgress?.({ done: Math.floor(STEPS * done), total: STEPS * waiting.length, partial });
  report(0, card);
  for (const [at, analysis] of waiting.entries()) {
    const watching: RunOptions<StudyRecord> = onProgress
      ? { onProgress: ({ done, total }) => report(at + done / Math.max(done, total, 1), null) }
      : {};
    const ended = await validate(analysis.request, { ...options, ...watching }).then(
      (record): CardAnalysis => ({ ...analysis, record }),
      (error: unknown): CardAnalysis => {
        if (!(error instanceof RushlightError && REFUSALS.includes(error.code))) throw error;
        return { ...analysis, not_run: error.message };
      },
    );
    card = { ...card, analyses: card.analyses.map((it) => (it === analysis ? ended : it)) };
    report(at + 1, card);
  }
  return card;
}
