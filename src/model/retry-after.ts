/** Milliseconds to wait, from a `Retry-After` of seconds or of an HTTP date. */
export function retryAfterMs(header: string | undefined, now = Date.now()): number | undefined {
  const value = header?.trim() ?? '';
  if (/^\d{1,9}(\.\d+)?$/.test(value)) return Math.round(Number(value) * 1000);
  if (!/^[a-z]{3}/i.test(value)) return undefined;
  // The oldest date format names no zone, and means GMT.
  const date = Date.parse(value.endsWith('GMT') ? value : `${value} GMT`);
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}
