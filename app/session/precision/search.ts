/** The candidates that were last found for a document. They outlast a step, so that Undo finds them again. */
import { per } from '../../base/per-owner.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { Candidate } from '../../tasks/candidates/contract.ts';
import type { Precision } from '../../tasks/quantize/result/contract.ts';
import type { CandidateView, NodeChoice, PrecisionState } from '../api/precision.ts';
import type { Findings } from '../document/conversion-step.ts';
import type { Document } from '../document/document.ts';
import type { Revision } from '../document/revision.ts';

interface Search extends Findings {
  /** Before any conversion. */
  readonly model: Model;
  readonly models: ReadonlyMap<Precision, Model>;
}

const searches = new WeakMap<Document, Search>();

let lastId = 0;
const idOf = per((_report: Findings['report']) => ++lastId);

export function keepSearch(document: Document, search: Search): void {
  searches.set(document, search);
}

/** Failing a search of this window, the one that a restored step remembers. */
export function searchOf({ document, conversion, model }: Revision): Search | null {
  if (conversion && conversion.after !== model) return null;
  const last = searches.get(document);
  if (last?.model === (conversion?.before ?? model)) return last;
  if (!conversion) return null;
  const { wish, data, report, before } = conversion;
  return { wish, data, report, model: before, models: new Map([[report.chosen, model]]) };
}

export function precisionState(revision: Revision): PrecisionState {
  const { conversion, model } = revision;
  const search = searchOf(revision);
  const viewOf = ({ conversion: report, engine, ...candidate }: Candidate): CandidateView => ({
    ...candidate,
    conversion: report && {
      inputs: report.inputs,

      worst: report.worst,
      notes: report.notes,
    },
    // The error of only a part of the model would look like a result.
    error: candidate.verdict === 'unchecked' ? null : candidate.error,
    nodeCount: report?.nodes.filter(({ precision }) => precision === candidate.precision).length ?? 0,
    milliseconds: engine?.medianMilliseconds ?? null,
    isInUse: candidate.precision === 'fp32' ? !conversion : search!.models.get(candidate.precision) === model,
  });
  return {
    search: search && {
      ...search.report,
      id: idOf(search.report),
      wish: search.wish,
      data: search.data,
      candidates: search.report.candidates.map(viewOf),
    },
    applied: conversion && {
      step: conversion.position,
      precision: conversion.candidate.precision,
      isBuried: conversion.after !== model,
    },
  };
}

/** All conversions of one model give a node the same name, which leads from any candidate to the one on screen. */
export function nodeChoices({ conversion: applied }: Revision, { conversion }: Candidate): NodeChoice[] {
  const onScreen =
    applied && new Map(applied.candidate.conversion!.nodes.map((node) => [node.name, node.converted]));
  return (conversion?.nodes ?? []).map(({ original, callers, converted: _converted, ...choice }) => {
    const ids = onScreen ? [onScreen.get(choice.name) ?? []].flat() : [original, ...callers];
    return { ...choice, ids };
  });
}
