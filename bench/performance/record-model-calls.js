// Preloaded into `sparc run`. In the model's process it notes each order and reply, to be replayed.
'use strict';

const { randomInt } = require('node:crypto');
const { appendFileSync } = require('node:fs');

if (process.argv[1]?.endsWith('inference-child.js')) {
  const note = (message) => {
    if (message.type === 'text') return;
    // The model would pick a seed just so, but the replay could not know it.
    if (message.type === 'generate') message.request.seed ??= randomInt(2 ** 32);
    const line = JSON.stringify({ ...message, at: Number(process.hrtime.bigint()) / 1e6 });
    appendFileSync(process.env.BENCH_MODEL_CALLS, `${line}\n`);
  };
  const send = process.send.bind(process);
  process.on('message', note);
  process.send = (message, ...rest) => {
    note(message);
    return send(message, ...rest);
  };
}
