import { ModelBusyError, PermanentError } from '../domain/errors';

// Errors from Node's own modules need not be instances of this realm's Error.
export function messageOf(error: unknown): string {
  const { message } = (error ?? {}) as { message?: unknown };
  return typeof message === 'string' && message !== '' ? message : (codeOf(error) ?? String(error));
}

export function codeOf(error: unknown): string | undefined {
  const { code } = (error ?? {}) as { code?: unknown };
  return typeof code === 'string' ? code : undefined;
}

export function isClassified(error: unknown): error is ModelBusyError | PermanentError {
  return error instanceof ModelBusyError || error instanceof PermanentError;
}
