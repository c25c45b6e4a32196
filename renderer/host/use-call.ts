import { useEffect, useState } from 'react';
import { toFailure, type Failure } from '../../app/base/errors.ts';
import type { CallName, CallParams, CallResult } from '../../app/session/api/api.ts';
import { call, isSuperseded, useConnection } from './client.ts';

/** Both are null while the answer is awaited. */
export interface Answer<Value> {
  readonly value: Value | null;
  readonly failure: Failure | null;
}

const AWAITED = { value: null, failure: null };

/**
 * Makes a call, and again whenever `params` or `circumstances` differ in content; null makes none. An answer to
 * earlier parameters is never returned.
 */
export function useCall<Name extends CallName>(
  name: Name,
  params: CallParams<Name> | null,
  circumstances?: unknown,
): Answer<CallResult<Name>> {
  const question = JSON.stringify([name, params, circumstances]);
  const [last, setLast] = useState<{ question: string; answer: Answer<CallResult<Name>> } | null>(null);

  // A question that was open when the connection dropped is asked again.
  const isWanted = useConnection(({ status }) => status === 'connected') && last?.question !== question;

  useEffect(() => {
    const [askedName, askedParams] = JSON.parse(question) as [Name, CallParams<Name> | null];
    if (askedParams === null || !isWanted) return undefined;
    const lifetime = new AbortController();
    call(askedName, askedParams, lifetime.signal).then(
      (value) => setLast({ question, answer: { value, failure: null } }),
      (error: unknown) => {
        if (!isSuperseded(error)) setLast({ question, answer: { value: null, failure: toFailure(error) } });
      },
    );
    return () => lifetime.abort();
  }, [question, isWanted]);

  return last?.question === question ? last.answer : AWAITED;
}
