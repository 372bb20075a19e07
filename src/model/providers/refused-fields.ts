const OPTIONAL_FIELDS = ['temperature', 'seed', 'stream_options'];

/** The request fields that a server has refused. Later requests do without them. */
export class RefusedFields {
  private readonly refused = new Set<string>();

  get count(): number {
    return this.refused.size;
  }

  /** Reads the body of a 400 or 422. */
  learn(complaint: string): void {
    for (const field of OPTIONAL_FIELDS) {
      if (new RegExp(`\\b${field}\\b`, 'i').test(complaint)) this.refused.add(field);
    }
    if (/use ['"`]?max_completion_tokens/i.test(complaint)) this.refused.add('max_tokens');
  }

  mend(body: string): string {
    if (this.refused.size === 0) return body;
    const fields = JSON.parse(body) as Record<string, unknown>;
    if (this.refused.has('max_tokens')) fields.max_completion_tokens ??= fields.max_tokens;
    for (const field of this.refused) delete fields[field];
    return JSON.stringify(fields);
  }
}
