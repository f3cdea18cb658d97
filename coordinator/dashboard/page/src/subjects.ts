// What a table's rows measured: said once where they share it, and otherwise in each row.
import type { Subject } from "../gen/paddock/v1/results_pb.js";
import { distinct } from "./collections.ts";
import {
  backend,
  browser,
  engine,
  joined,
  kernels,
  type ModelNamer,
  modelFile,
  overrides,
} from "./words.ts";

interface Measured {
  arm: string;
  subject?: Subject | undefined;
  /** Zero for a row with no figure. */
  n?: number;
}

export interface Description {
  shared: string;
  own(row: Measured): string;
}

const needs = (subject?: Subject): string =>
  overrides(subject) && `needs overrides: ${overrides(subject)}`;

export function describe(rows: Measured[], { modelName }: { modelName: ModelNamer }): Description {
  const shared: string[] = [];
  const varying: ((subject?: Subject) => string)[] = [];
  for (const of of [modelName, modelFile, backend, browser, engine, kernels, needs]) {
    // A job that failed early knows no version, which is no difference.
    const fullest = distinct(rows.map(({ subject }) => of(subject))).at(-1) ?? "";
    const fits = ({ subject, n }: Measured): boolean =>
      n === 0
        ? !of(subject) || `${fullest} `.startsWith(`${of(subject)} `)
        : of(subject) === fullest;
    if (rows.every(fits)) shared.push(fullest);
    else varying.push(of);
  }
  return {
    shared: joined(shared),
    own: ({ arm, subject }) =>
      joined(varying.map((of) => !(of === modelName && arm.includes(of(subject))) && of(subject))),
  };
}
