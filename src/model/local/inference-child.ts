import { rmSync } from 'node:fs';
import { PermanentError } from '../../domain/errors';
import { messageOf } from '../failure';
import type { Generator } from './generator';
import { loadGenerator } from './load-generator';
import type { FromChild, ToChild } from './messages';

let generator: Generator | undefined;
let scratchDir: string | undefined;
let current = new AbortController();

function send(message: FromChild): void {
  process.send?.(message, undefined, undefined, () => undefined);
}

async function serve(order: ToChild): Promise<void> {
  if (order.type === 'abort') return current.abort();
  if (order.type === 'load') {
    scratchDir = order.options.scratchDir;
    generator = await loadGenerator(order.options);
    return send({ type: 'loaded', contextTokens: generator.contextTokens });
  }
  if (!generator) throw new Error('no model is loaded');
  current = new AbortController();
  const reply = await generator.generate(order.request, current.signal, (text) =>
    send({ type: 'text', text }),
  );
  send({ type: 'reply', reply });
}

// The channel closes however the parent dies. A plain exit would wait for llama.cpp's threads.
function followParent(): void {
  try {
    if (scratchDir) rmSync(scratchDir, { recursive: true, force: true });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

process.on('message', (order: ToChild) => {
  serve(order).catch((error: unknown) =>
    send({ type: 'failed', message: messageOf(error), permanent: error instanceof PermanentError }),
  );
});
process.on('disconnect', followParent);
// Ctrl-C reaches the whole process group, but the parent decides when a call ends.
process.on('SIGINT', () => undefined);
if (!process.connected) followParent();
