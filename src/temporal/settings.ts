/** Certificates and keys are PEM content, not paths. */
export interface TemporalTls {
  serverNameOverride?: string;
  serverRootCACertificate?: Uint8Array;
  clientCertPair?: { crt: Uint8Array; key: Uint8Array };
}

export interface TemporalSettings {
  /** `host:port`. */
  address: string;
  namespace: string;
  taskQueue: string;
  apiKey?: string;
  /** On by default when there is an API key. */
  tls?: boolean | TemporalTls;
  /** The base address of the Temporal UI. */
  uiUrl?: string;
  /** How long a call may take before Temporal counts as down. */
  callTimeoutMs?: number;
  /** How long a status query waits for a worker. */
  queryTimeoutMs?: number;
}

/** What holds where a setting is left out. */
export const TEMPORAL_DEFAULTS = {
  drainMs: 5_000,
  maxModelCalls: 100,
  maxConcurrentActivities: 100,
  maxCachedWorkflows: 500,
  callTimeoutMs: 4_000,
  queryTimeoutMs: 1_000,
  reconcileMs: 2_000,
  webhookRetry: { firstDelayMs: 1000, maxDelayMs: 60_000, giveUpAfterMs: 6 * 3_600_000 },
};
