import type { Language } from '../../domain/language';
import { loadGrammar } from '../../syntax/parse';
import { python } from './python';
import { script } from './script';
import type { Syntax } from './syntax';

/** Await this once before any Python is read. From then on, all reading is synchronous. */
export const loadReaders = (): Promise<void> => loadGrammar('python');

export function syntaxOf(language: Language): Syntax {
  return language === 'python' ? python : script;
}
