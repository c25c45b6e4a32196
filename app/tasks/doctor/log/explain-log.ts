import { API_RULES } from './api-rules.ts';
import { CUDA_COMPILER_RULES } from './cuda-compiler-rules.ts';
import { DRIVER_RULES } from './driver-rules.ts';
import type { LogFinding, SourcePlace } from './finding.ts';
import { KERNEL_RULES } from './kernel-rules.ts';
import { LINK_RULES } from './link-rules.ts';
import { LOAD_RULES } from './load-rules.ts';
import type { Diagnosis, LogRule } from './log-rule.ts';
import { cleanLog, plainQuotes } from './log-text.ts';
import { PYTHON_RULES } from './python-rules.ts';
import { TORCH_RULES } from './torch-rules.ts';

const RULES: readonly LogRule[] = [
  ...API_RULES,
  ...TORCH_RULES,
  ...KERNEL_RULES,
  ...CUDA_COMPILER_RULES,
  ...LINK_RULES,
  ...LOAD_RULES,
  ...PYTHON_RULES,
  ...DRIVER_RULES,
];

/** How much around a match counts as its line, and as nearby. A command line in a log can be megabytes long. */
const LINE_REACH = 600;
const NEARBY_REACH = 900;
const PLACES_NAMED = 4;

const SOURCE_FILE = String.raw`\.(?:cuh?|c|cc|cpp|cxx|h|hh|hpp|inl)`;
const POSITION = String.raw`(?::(?<colon>\d+)|\s?\((?<parenthesis>\d+)(?:,\d+)*\))`;
/** `file:12:5` from GCC and Clang, `file(12)` from nvcc, `file(12,5)` from MSVC. A Windows path may hold spaces. */
const PLACES = [String.raw`\b[A-Za-z]:[\\/][^:<>|']*?`, String.raw`(?<![^\s>'[(])[^\s:<>'[(]+?`].map(
  (path) => new RegExp(`(?<file>${path}${SOURCE_FILE})${POSITION}`),
);

function placeIn(text: string): SourcePlace | null {
  const found = PLACES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  return found ? { file: found.file!, line: Number(found.colon ?? found.parenthesis) } : null;
}

function describePlaces(places: readonly SourcePlace[]): string {
  if (places.length === 0) return '';
  const named = places.slice(0, PLACES_NAMED).map(({ file, line }) => `${file}:${line}`);
  const others = places.length - named.length;
  return ` Reported at ${named.join(', ')}${others > 0 ? ` and ${others} more` : ''}.`;
}

interface Sighting {
  readonly diagnosis: Diagnosis;
  start: number;
  evidence: string;
  readonly places: Map<string, SourcePlace>;
}

function lineAround(text: string, at: number): [start: number, end: number] {
  const before = text.slice(Math.max(at - LINE_REACH, 0), at);
  const after = text.slice(at, at + LINE_REACH);
  const end = after.indexOf('\n');
  return [at - before.length + before.lastIndexOf('\n') + 1, at + (end < 0 ? after.length : end)];
}

/** On the error's own line, or on the one before when that holds nothing else, as a wrapped log has it. */
function placeOf(text: string, lineStart: number, at: number): SourcePlace | null {
  const own = placeIn(text.slice(lineStart, at));
  if (own || lineStart === 0) return own;
  const previous = text.slice(lineAround(text, lineStart - 1)[0], lineStart);
  return /\d\)?\s*:\s*(?:(?:fatal )?error\s*:\s*)?$/.test(previous) ? placeIn(previous) : null;
}

/** What is recognised in a compiler's, linker's or loader's log, in the log's order. Nothing else is guessed at. */
export function explainLog(raw: string): LogFinding[] {
  const original = cleanLog(raw);
  const text = plainQuotes(original);
  const searches = new Map<string, RegExpExecArray | null>();
  const anywhere = (pattern: RegExp) => {
    if (!searches.has(pattern.source)) searches.set(pattern.source, pattern.exec(text));
    return searches.get(pattern.source) ?? null;
  };

  const sightings = new Map<string, Sighting>();
  for (const { patterns, explain } of RULES) {
    for (const { source, flags } of patterns) {
      for (const { index, groups } of text.matchAll(
        new RegExp(source.replaceAll(' ', '\\s+'), `${flags}g`),
      )) {
        const [start, end] = lineAround(text, index);
        const line = text.slice(start, end);
        const nearby = text.slice(Math.max(start - NEARBY_REACH, 0), end + NEARBY_REACH);
        const diagnosis = explain({ found: groups ?? {}, line, nearby, anywhere });
        if (!diagnosis) continue;
        const evidence = original.slice(start, end).trim();
        const sighting = sightings.get(diagnosis.title) ?? { diagnosis, start, evidence, places: new Map() };
        if (start < sighting.start) Object.assign(sighting, { start, evidence });
        sightings.set(diagnosis.title, sighting);
        const place = placeOf(text, start, index);
        if (place) sighting.places.set(`${place.file}:${place.line}`, place);
      }
    }
  }

  let [counted, logLine] = [0, 1];
  return [...sightings.values()]
    .sort((a, b) => a.start - b.start)
    .map(({ diagnosis, start, evidence, places: seen }) => {
      for (; counted < start; counted++) if (text[counted] === '\n') logLine++;
      const places = [...seen.values()];
      const explanation = diagnosis.explanation + describePlaces(places);
      const { file = null, line = null } = places[0] ?? {};
      return {
        ...diagnosis,
        severity: diagnosis.severity ?? 'error',
        explanation,
        file,
        line,
        places,
        evidence,
        logLine,
      };
    });
}
