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
  /** How long a call may take before Temporal counts as down. Default 4,000. */
  callTimeoutMs?: number;
  /** How long a status query waits for a worker. Default 1,000. */
  queryTimeoutMs?: number;
}
