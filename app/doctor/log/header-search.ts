/** Asks the TensorRT headers on this machine whether they declare a name. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findInstallations } from '../../tensorrt/find-installations.ts';
import { fetchedHeadersRoot } from '../../tensorrt/headers.ts';
import { listFolder, readHeaderRelease } from '../../tensorrt/inspect-folder.ts';
import { inReleaseOrder, type Release } from '../../tensorrt/installation.ts';

export interface Declaration {
  /** What its comment says after `\deprecated`, which usually names the successor. */
  readonly deprecation: string | null;
}

/** NvInferImpl.h holds the library's side of each class, and the safety runtime has classes of the same names. */
const PUBLIC_HEADER = /^Nv(?!InferImpl|InferSafe|InferForwardDecl)\w+\.h$/;

const blank = (text: string) => ' '.repeat(text.length);

export class HeaderSet {
  /** The source with its comments blanked, so that positions agree. */
  private readonly code: string;
  private readonly answers = new Map<string, Declaration | null>();

  constructor(
    readonly release: Release,
    private readonly source: string,
  ) {
    this.code = source.replace(/\/\/.*|\/\*[^]*?\*\//g, blank);
  }

  /** `owner` is a class or an enumeration, or null for a name in the namespace itself. Both are identifiers. */
  find(owner: string | null, name: string): Declaration | null {
    const key = `${owner}::${name}`;
    if (!this.answers.has(key)) {
      const at = owner === null ? this.findInNamespace(name) : this.findMember(owner, name, new Set());
      this.answers.set(key, at < 0 ? null : { deprecation: this.deprecationBefore(at) });
    }
    return this.answers.get(key) ?? null;
  }

  /** Each class or enumeration of this name that has a body, with its bases and where the body starts. */
  private definitions(name: string) {
    const head = String.raw`\b(?:class|struct|enum)\s+(?:[A-Z_]+\s+)?${name}\b(?<bases>[^;{}()]*)\{`;
    return [...this.code.matchAll(new RegExp(head, 'g'))];
  }

  private findInNamespace(name: string): number {
    const other = new RegExp(String.raw`\busing\s+${name}\s*=|^(?=\w)[^\n(]*[\s*&]${name}\s*[(=]`, 'm');
    return this.definitions(name)[0]?.index ?? this.code.search(other);
  }

  private findMember(owner: string, name: string, visited: Set<string>): number {
    if (visited.has(owner)) return -1;
    visited.add(owner);
    const alias = new RegExp(String.raw`\busing\s+${owner}\s*=\s*(?:\w+::)*(\w+)`).exec(this.code)?.[1];
    const others = alias ? [alias] : [];
    for (const { index, 0: head, groups } of this.definitions(owner)) {
      const at = this.findInBody(index + head.length, name);
      if (at >= 0) return at;
      others.push(...Array.from(groups!.bases!.matchAll(/public\s+(?:\w+::)*(\w+)/g), (base) => base[1]!));
    }
    return others.map((other) => this.findMember(other, name, visited)).find((at) => at >= 0) ?? -1;
  }

  /** Only at the body's own level: what a method calls, or names a parameter, is no member. */
  private findInBody(start: number, name: string): number {
    const token = new RegExp(String.raw`[{}()]|\b${name}\b`, 'g');
    token.lastIndex = start;
    for (let depth = 0, found; depth >= 0 && (found = token.exec(this.code));) {
      if (found[0] !== name) depth += '{('.includes(found[0]) ? 1 : -1;
      else if (depth === 0) return found.index;
    }
    return -1;
  }

  private deprecationBefore(at: number): string | null {
    const previous = Math.max(...[';', '{', '}', ','].map((end) => this.code.lastIndexOf(end, at)));
    const note = /\\deprecated\s+((?:.+)(?:\r?\n\s*\/\/![ \t]+[^\\\s].*)*)/.exec(
      this.source.slice(previous, at),
    );
    return note ? note[1]!.replace(/\s*\/\/!\s*/g, ' ').trim() : null;
  }
}

export function readHeaderSet(folder: string): HeaderSet | null {
  const release = readHeaderRelease(folder);
  if (!release) return null;
  try {
    const files = listFolder(folder).filter((name) => PUBLIC_HEADER.test(name));
    return new HeaderSet(release, files.map((name) => readFileSync(join(folder, name), 'latin1')).join('\n'));
  } catch {
    return null;
  }
}

/** Those that set-up fetched and those of the installations, oldest first within each product. */
export function headersAtHand(): HeaderSet[] {
  const fetched = listFolder(fetchedHeadersRoot()).map((name) => join(fetchedHeadersRoot(), name));
  const installed = findInstallations().flatMap(({ includeDir }) => includeDir ?? []);
  return [...new Set([...fetched, ...installed])]
    .flatMap((folder) => readHeaderSet(folder) ?? [])
    .sort((a, b) => inReleaseOrder(a.release, b.release));
}
