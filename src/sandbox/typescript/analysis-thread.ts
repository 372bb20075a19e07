import { parentPort } from 'node:worker_threads';
import type { StubKind } from '../../domain/ports/sandbox';
import type { Language } from '../../domain/language';
import { checkTypes, parsesCleanly } from './compiler';
import { complexityOf } from './complexity';
import { mutantsOf } from './mutants';
import { stubFor } from './stub';
import { parseModule } from './syntax';

export type AnalysisRequest = { language: Language; text: string } & (
  { job: 'stub'; kind: StubKind } | { job: 'types' | 'complexity' | 'mutants' }
);

function answer(request: AnalysisRequest): unknown {
  const file = parseModule(request.language, request.text);
  switch (request.job) {
    case 'stub':
      return stubFor(file, request.kind);
    case 'types':
      return checkTypes(file);
    case 'complexity':
      return parsesCleanly(file) ? complexityOf(file) : undefined;
    case 'mutants':
      return parsesCleanly(file) ? mutantsOf(file) : undefined;
  }
}

parentPort?.on('message', (request: AnalysisRequest) => parentPort?.postMessage(answer(request)));
