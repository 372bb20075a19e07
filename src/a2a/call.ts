import type { JsonObject } from '../domain/json';
import type { CardSkill } from './card';
import type { Dialect } from './dialect';
import type { Wire } from './wire/wire';

/** What a transport knows of a request. */
export interface CallOrigin {
  caller: string;
  /** The `A2A-Version` as it was sent. */
  version?: string;
  lastEventId?: string;
  /** The W3C trace context as it was sent. */
  traceparent?: string;
  /** Aborts when the caller goes away. That never stops a task. */
  signal?: AbortSignal;
  /** Absent where callers are not authenticated. */
  extendedCard?: (wire: Wire) => Promise<JsonObject>;
}

export interface Call extends CallOrigin {
  /** Encodes results in the caller's dialect. */
  wire: Wire;
  /** Also aborts at shutdown, and once the call has been answered. */
  signal: AbortSignal;
}

export type MethodHandler = (params: unknown, call: Call) => Promise<unknown>;

export type Method = {
  /** Its name in each dialect that has it. */
  names: Partial<Record<Dialect, string>>;
} & (
  | { handle: MethodHandler }
  | { stream: (params: unknown, call: Call) => Promise<AsyncIterable<StreamedResult>> }
);

/** Methods that have one name in every dialect, and their entry in the card. */
export interface Extension {
  methods: Record<string, MethodHandler>;
  skill?: CardSkill;
}

export interface StreamedResult {
  /** The event's number in its task's log. */
  id: number;
  result: JsonObject;
}

/** The result of a streaming method. Iterating throws only `ProtocolError`. */
export class ResultStream {
  constructor(
    readonly results: AsyncIterable<StreamedResult>,
    /** Frees the stream, also while it waits for an event. */
    readonly close: () => void,
  ) {}
}
