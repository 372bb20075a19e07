// Runs bench/NAME/main.ts from its source, so that no benchmark ends up in dist or in the package.
'use strict';

const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { transformFileSync } = require('@swc/core');

require.extensions['.ts'] = (loaded, file) => {
  const { code } = transformFileSync(file, {
    swcrc: false,
    jsc: {
      target: 'es2022',
      parser: { syntax: 'typescript', decorators: true },
      transform: { legacyDecorator: true, useDefineForClassFields: false },
    },
    module: { type: 'commonjs', ignoreDynamic: true },
  });
  loaded._compile(code, file);
};

const [name = ''] = process.argv.splice(2, 1);
const main = join(__dirname, name, 'main.ts');
if (existsSync(main)) {
  require(main);
} else {
  process.stderr.write('Usage: node bench/run.js NAME [ARGUMENTS], with a folder of bench/.\n');
  process.exitCode = 2;
}
