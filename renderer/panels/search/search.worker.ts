/** A regular expression can run for hours, and only a thread of its own can be stopped. */
import { findRows, type Columns, type Query } from './query.ts';

export interface SearchRequest {
  /** Those that have changed since the last request. */
  readonly columns: Partial<Columns>;
  readonly query: Query;
}

export type SearchReply = { readonly rows: Int32Array } | { readonly error: string };

let columns: Columns = { name: [], op: [], tensor: [], type: [], shape: [], status: [] };

function answer(request: SearchRequest): SearchReply {
  columns = { ...columns, ...request.columns };
  try {
    return { rows: Int32Array.from(findRows(columns, request.query)) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { error: `Not a regular expression yet: ${error.message.split(': ').at(-1)?.toLowerCase()}.` };
  }
}

addEventListener('message', ({ data }: MessageEvent<SearchRequest>) => postMessage(answer(data)));
