import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import { mendCode, readCode } from '../../../src/model/reading';

const FILE = resolve(__dirname, '../../../../shared/data/raw-js-replies.jsonl');
const withData = existsSync(FILE) ? test : test.skip;

withData('98% of recorded replies give a module (skipped without raw-js-replies.jsonl)', () => {
  const rows = readFileSync(FILE, 'utf8').trim().split('\n');
  const usable = rows.filter((row) => {
    const { signature, reply } = JSON.parse(row);
    const name = signature.split('(')[0];
    const target = { language: 'javascript', names: [name] } as const;
    const code = readCode(reply, target) ?? '';
    const { diagnostics, outputText } = ts.transpileModule(mendCode(code, target), {
      reportDiagnostics: true,
      compilerOptions: { module: ts.ModuleKind.CommonJS },
    });
    const declares = new RegExp(`(?:function|const|let|var)\\s+${name}\\b`).test(code);
    return declares && diagnostics?.length === 0 && outputText.includes(`exports.${name} =`);
  });
  expect(usable.length / rows.length).toBeGreaterThanOrEqual(0.98);
});
