// npm runs this before it packs, and after any install in a clone, such as the one it makes of a git URL.
'use strict';

const { spawnSync } = require('child_process');
const { existsSync } = require('fs');
const path = require('path');

const ROOT = path.join(__dirname, '..');
const { npm_command: command, npm_execpath: npm } = process.env;

function run(...args) {
  // Standard output belongs to `npm pack --json`.
  const { status } = spawnSync(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 2, 2] });
  process.exitCode = status ?? 1;
}

const has = (name) => existsSync(path.join(ROOT, name));

if (command === 'pack' || command === 'publish') {
  run(path.join(__dirname, 'ensure-built.js'));
} else if (command !== 'ci' && has('node_modules/@nestjs/cli') && !has('dist/workflow-bundle.js')) {
  // `npm ci` is left alone: ensure-built.js runs it, and builds afterwards.
  run(npm, 'run', 'build', '--loglevel=error');
}
