// These wrap a stream's results by hand: a generator costs each event of each stream several promises.
import type { StreamedResult } from './call';

export type StreamedResults = AsyncIterable<StreamedResult>;
export type StreamStep = IteratorResult<StreamedResult>;

export const DONE: StreamStep = { done: true, value: undefined };

export function startingWith(first: StreamedResult, rest?: StreamedResults): StreamedResults {
  const unsent = [first];
  const later = rest?.[Symbol.asyncIterator]();
  return resultsOf({
    next() {
      const value = unsent.pop();
      return value ? Promise.resolve({ value }) : (later?.next() ?? Promise.resolve(DONE));
    },
    return() {
      unsent.length = 0;
      return later?.return?.() ?? Promise.resolve(DONE);
    },
  });
}

/** Calls `end` however the results end, and throws what `explain` makes of a fault. */
export function guarded(
  results: StreamedResults,
  end: () => void,
  explain: (error: unknown) => Error,
): StreamedResults {
  const inner = results[Symbol.asyncIterator]();
  const pass = (step: StreamStep): StreamStep => {
    if (step.done) end();
    return step;
  };
  const fail = (error: unknown): never => {
    end();
    throw explain(error);
  };
  return resultsOf({
    next: () => inner.next().then(pass, fail),
    return: () => (inner.return?.() ?? Promise.resolve(DONE)).then(pass, fail),
  });
}

export function resultsOf(iterator: AsyncIterator<StreamedResult>): StreamedResults {
  return { [Symbol.asyncIterator]: () => iterator };
}
