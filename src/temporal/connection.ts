import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  type GrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';
import { UnavailableError } from '../domain/errors';
import { TEMPORAL_DEFAULTS, type TemporalSettings } from './settings';

export const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  deadlineExceeded: 4,
  permissionDenied: 7,
  resourceExhausted: 8,
  unavailable: 14,
  unauthenticated: 16,
} as const;

const OUTAGE_CODES: (number | undefined)[] = [
  GRPC.cancelled,
  GRPC.deadlineExceeded,
  GRPC.resourceExhausted,
  GRPC.unavailable,
];

const ATTEMPTS_WHILE_DOWN = 5;
const PAUSE_WHILE_DOWN_MS = 300;
const USUAL_RETRIES = defaultGrpcRetryOptions({ maxIntervalMs: () => 1_000 });

/** The SDK's own retries run past the deadline, whose error then hides a cause such as a bad certificate. */
const RETRIES: GrpcRetryOptions = {
  delayFunction: (attempt, status) =>
    isDown(status) ? PAUSE_WHILE_DOWN_MS : USUAL_RETRIES.delayFunction(attempt, status),
  retryableDecider: (attempt, status) =>
    isDown(status)
      ? attempt < ATTEMPTS_WHILE_DOWN
      : USUAL_RETRIES.retryableDecider(attempt, status),
};

export interface TemporalConnection {
  readonly settings: TemporalSettings;
  readonly client: Client;
  readonly connection: Connection;
  /** Runs client calls under a deadline. Throws `UnavailableError` while Temporal is down. */
  call<T>(work: (client: Client) => Promise<T>, timeoutMs?: number): Promise<T>;
  /** Waits for the calls under way. */
  close(): Promise<void>;
}

/** Connects on first use and again after an outage, so it succeeds while Temporal is down. */
export function connectTemporal(settings: TemporalSettings): TemporalConnection {
  const {
    address,
    namespace,
    apiKey,
    tls,
    callTimeoutMs = TEMPORAL_DEFAULTS.callTimeoutMs,
  } = settings;
  const connection = Connection.lazy({
    address,
    apiKey,
    tls,
    metadata: { 'temporal-namespace': namespace },
    interceptors: [makeGrpcRetryInterceptor(RETRIES)],
    // gRPC's own backoff grows to two minutes, long after Temporal is back.
    channelArgs: {
      'grpc.initial_reconnect_backoff_ms': 200,
      'grpc.max_reconnect_backoff_ms': 1_000,
    },
  });
  const client = new Client({
    connection,
    namespace,
    workflow: { queryRejectCondition: 'NOT_OPEN' },
  });
  const underWay = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  return {
    settings,
    client,
    connection,

    async call(work, timeoutMs = callTimeoutMs) {
      if (closing)
        throw new UnavailableError('temporal', 'The server is stopping. Try again shortly.');
      const call = connection.withDeadline(Date.now() + timeoutMs, () => work(client));
      underWay.add(call);
      try {
        return await call;
      } catch (error) {
        // An expired key is no fault of the caller's, and its task can start once that is mended.
        if (isRefusal(error)) {
          const message = 'Temporal refused us. Check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE.';
          throw new UnavailableError('temporal', message, { cause: error });
        }
        if (!OUTAGE_CODES.includes(grpcErrorOf(error)?.code)) throw error;
        throw new UnavailableError('temporal', 'Temporal is not answering. Try again shortly.', {
          cause: error,
        });
      } finally {
        underWay.delete(call);
      }
    },

    close: () => (closing ??= Promise.allSettled(underWay).then(() => connection.close())),
  };
}

/** The gRPC error that the client wrapped, if any. */
export function grpcErrorOf(error: unknown): { code: number; details: string } | undefined {
  if (isGrpcServiceError(error)) return error;
  return error instanceof Error ? grpcErrorOf(error.cause) : undefined;
}

function isDown({ code }: { code: number }): boolean {
  return code === GRPC.unavailable;
}

export function isRefusal(error: unknown): boolean {
  const code = grpcErrorOf(error)?.code;
  return code === GRPC.unauthenticated || code === GRPC.permissionDenied;
}

export function reasonOf(error: unknown): string {
  return grpcErrorOf(error)?.details ?? (error instanceof Error ? error.message : String(error));
}
