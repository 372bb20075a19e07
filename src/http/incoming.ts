/** What is known of a request before its body is read. A web `Request` is one. */
export interface RequestHead {
  url: string;
  headers: Pick<Headers, 'get' | 'has'>;
  signal: AbortSignal;
}

/** A request that is not a web `Request`, since making one costs more than answering most calls. */
export interface PlainRequest extends RequestHead {
  /** For the hooks that take a web `Request`. It has no body. */
  toWeb(): Request;
}

export function webRequestOf(request: Request | PlainRequest): Request {
  return 'toWeb' in request ? request.toWeb() : request;
}
