// The agent that A2A's compatibility kits test: the built server, with one skill that acts out
// their scenarios. Usage: node test/kit/agent.js [--answer-notifications]
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { parseArgs } = require('node:util');
const { loadConfig, startServer } = require('#dist/src/index.js');

const SKILL = {
  id: 'scenarios',
  name: 'Kit scenarios',
  description: 'Does what the start of the message id asks for.',
  workflowType: 'scenarios',
  reply: ({ messageId }) =>
    messageId.startsWith('tck-message-response')
      ? [{ kind: 'text', text: 'Direct message response' }]
      : undefined,
};

const NO_MODEL = {
  prepare: async () => ({ name: 'none', contextTokens: 8192, takesPrefix: false, concurrency: 1 }),
  generate: () => Promise.reject(new Error('The test agent has no model.')),
  health: async () => ({ ok: true, detail: 'none' }),
  close: async () => undefined,
};

async function main() {
  const { values } = parseArgs({ options: { 'answer-notifications': { type: 'boolean' } } });
  const dataDir = mkdtempSync(join(tmpdir(), 'sparc-kit-'));
  const stopped = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const servers = [];
  const start = async (settings) => {
    const config = loadConfig({
      SPARC_HOST: '127.0.0.1',
      SPARC_DATA_DIR: dataDir,
      SPARC_TEMPORAL_PORT: 0,
      SPARC_TEMPORAL_UI_PORT: 0,
      SPARC_LOG_LEVEL: 'error',
      // The 1.0 kit sends one message many times, and wants a new task each time.
      SPARC_DEDUPE: false,
      ...settings,
    });
    config.http.answerRefusedNotifications = values['answer-notifications'];
    const server = await startServer(config, {
      model: NO_MODEL,
      skills: [SKILL],
      defaultSkill: SKILL.id,
      workflowsPath: join(__dirname, 'workflows.ts'),
    });
    servers.unshift(server);
    return server;
  };

  try {
    // The kits register webhooks on example.com. The API accepts those, with no lookup, and never
    // delivers; the worker delivers, and only to loopback.
    await start({ SPARC_ROLE: 'worker', PORT: 0, SPARC_PUSH_ALLOW: 'localhost' });
    const api = await start({
      SPARC_ROLE: 'api',
      SPARC_PUSH_ALLOW: 'localhost,example.com,*.example.com',
    });
    console.log(api.url);
    await stopped;
  } finally {
    for (const server of servers) await server.close();
    rmSync(dataDir, { recursive: true, force: true });
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
