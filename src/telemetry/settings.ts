export const SAMPLERS = [
  'always_on',
  'always_off',
  'traceidratio',
  'parentbased_always_on',
  'parentbased_always_off',
  'parentbased_traceidratio',
] as const;

export interface TraceSettings {
  /** Where spans are posted as OTLP/HTTP JSON, with its path. */
  url: string;
  headers: Record<string, string>;
  /** The attributes of this process, `service.name` among them. */
  resource: Record<string, string>;
  sampler: (typeof SAMPLERS)[number];
  /** The share of traces that a ratio sampler keeps. */
  ratio: number;
}
