// These wrap a stream's results by hand: a generator costs each event of each stream several promises.
import type { StreamedResult } from './call';

type Results = AsyncIterable<StreamedResult>;
type Step = IteratorResult<StreamedResult>;

const DONE: Step = { done: true, value: undefined };

export function mapped<T>(items: AsyncIterable<T>, map: (item: T) => StreamedResult): Results {
  const inner = items[Symbol.asyncIterator]();
  const pass = (step: IteratorResult<T>): Step => (step.done ? DONE : { value: map(step.value) });
  return iterableOf({
    next: () => inner.next().then(pass),
    return: () => inner.return?.().then(pass) ?? Promise.resolve(DONE),
  });
}

export function startingWith(first: StreamedResult, rest?: Results): Results {
  const unsent = [first];
  const later = rest?.[Symbol.asyncIterator]();
  return iterableOf({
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
  results: Results,
  end: () => void,
  explain: (error: unknown) => Error,
): Results {
  const inner = results[Symbol.asyncIterator]();
  const pass = (step: Step): Step => {
    if (step.done) end();
    return step;
  };
  const fail = (error: unknown): never => {
    end();
    throw explain(error);
  };
  return iterableOf({
    next: () => inner.next().then(pass, fail),
    return: () => (inner.return?.() ?? Promise.resolve(DONE)).then(pass, fail),
  });
}

function iterableOf(iterator: AsyncIterator<StreamedResult>): Results {
  return { [Symbol.asyncIterator]: () => iterator };
}
