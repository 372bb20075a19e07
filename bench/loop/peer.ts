import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { ChatMessage } from '../../test/support/scripted-model';
import type { Scenario } from './scripts';

const FINISH = { command: 'echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT' };

/** Has mini-swe-agent run a scenario's commands. Gives its version, and the time before each request. */
export async function playOnPeer(
  python: string,
  { request, files, turns }: Scenario,
): Promise<{ version: string; wallsMs: number[] }> {
  const commands = turns.flat().flatMap(([name, args]) => (name === 'bash' ? [args] : []));
  const wallsMs: number[] = [];
  let [repliedAt, succeeded] = [NaN, 0];
  const model = createServer((incoming, response) => {
    void text(incoming).then((body) => {
      const turn = wallsMs.push(performance.now() - repliedAt) - 1;
      const { messages } = JSON.parse(body) as { messages: ChatMessage[] };
      if (/returncode\W+0\b/.test(messages.at(-1)?.content ?? '')) succeeded++;
      const called = { name: 'bash', arguments: JSON.stringify(commands[turn] ?? FINISH) };
      const calls = [{ id: `call_${turn}`, type: 'function', function: called }];
      const message = { role: 'assistant', content: '', tool_calls: calls };
      const choices = [{ index: 0, message, finish_reason: 'tool_calls' }];
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ id: 'c', model: 'scripted', choices }));
      repliedAt = performance.now();
    });
  });
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const home = mkdtempSync(join(tmpdir(), 'sparc-peer-'));
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(home, 'repository', path)), { recursive: true });
      writeFileSync(join(home, 'repository', path), content);
    }
    const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`;
    const { stdout } = await promisify(execFile)(
      python,
      [join(__dirname, 'peer.py'), url, request, join(home, 'trajectory.json')],
      {
        cwd: join(home, 'repository'),
        // LiteLLM would fetch its price list.
        env: { PATH: process.env.PATH, HOME: home, LITELLM_LOCAL_MODEL_COST_MAP: 'True' },
      },
    );
    if (succeeded !== commands.length) {
      throw new Error(`mini-swe-agent ran ${succeeded} of ${commands.length} commands.`);
    }
    return { version: stdout.trim().split('\n').at(-1) ?? '', wallsMs };
  } finally {
    model.close();
    rmSync(home, { recursive: true, force: true });
  }
}
