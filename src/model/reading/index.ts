export { readCode, mendCode } from './code';
export { declaredInterface } from './declared-interface';
export { contradictions, exampleCallees, examplesAsTests, findExamples } from './examples';
export { readProse } from './reply';
export type { DeclaredInterface, Example, TestTarget, TestDescription } from './syntax';
export { loadReaders } from './syntax-of';
export {
  describeTests,
  dropUnfinishedTest,
  importedNames,
  mendTests,
  readTests,
  removeTests,
} from './tests';
