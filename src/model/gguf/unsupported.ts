import { PermanentError } from '../../domain/errors';

export function notConvertible(reason: string): PermanentError {
  return new PermanentError(
    `This model cannot be converted: ${reason}. Instead, use a GGUF file: ` +
      'SPARC_MODEL=local:FILE.gguf or local:hf:OWNER/REPO/FILE.gguf.',
  );
}
