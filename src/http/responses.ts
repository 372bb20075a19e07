import { ProtocolError } from '../a2a';

type HeaderValues = Record<string, string>;

/** An answer that is whole, and so needs no stream. */
export interface PlainReply {
  status: number;
  headers: HeaderValues;
  text?: string;
}

export function jsonReply(body: unknown, status = 200, headers: HeaderValues = {}): PlainReply {
  const text = JSON.stringify(body);
  return { status, headers: { 'content-type': 'application/json', ...headers }, text };
}

export function responseOf({ status, headers, text }: PlainReply): Response {
  return new Response(text, { status, headers });
}

export function jsonResponse(body: unknown, status?: number, headers?: HeaderValues): Response {
  return responseOf(jsonReply(body, status, headers));
}

export function headersFor({ reason, retryAfterSeconds }: ProtocolError): HeaderValues {
  if (reason === 'UNAUTHENTICATED') return { 'www-authenticate': 'Bearer realm="durable-sparc"' };
  return retryAfterSeconds === undefined ? {} : { 'retry-after': String(retryAfterSeconds) };
}

/** An error as `google.rpc.Status`, the form of A2A 1.0's REST binding. */
export function statusBody(error: ProtocolError): object {
  const { httpStatus: code, rpcStatus: status, message, data: details } = error;
  return { error: { code, status, message, details } };
}

export function errorResponse(error: ProtocolError, headers: HeaderValues = {}): Response {
  return jsonResponse(statusBody(error), error.httpStatus, { ...headersFor(error), ...headers });
}

export function noSuchRoute(): Response {
  const message = 'No such route. The agent card is at /.well-known/agent-card.json.';
  return errorResponse(new ProtocolError('METHOD_NOT_FOUND', message));
}

export function wrongMethod(...allowed: string[]): Response {
  const allow = allowed.join(', ');
  const message = `This route takes ${allow}. The agent card is at /.well-known/agent-card.json.`;
  const error = new ProtocolError('METHOD_NOT_FOUND', message, { httpStatus: 405 });
  return errorResponse(error, { allow });
}

export function isRead({ method }: Request): boolean {
  return method === 'GET' || method === 'HEAD';
}
