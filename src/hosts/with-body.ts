/** A request whose body the host has read, with that body put back. */
export function withBody(read: Request, body: ArrayBuffer | string): Request {
  const { url, method, headers, signal } = read;
  // A request's own signal would stop following this one once the request was collected.
  return Object.defineProperty(new Request(url, { method, headers, body }), 'signal', {
    value: signal,
  });
}
