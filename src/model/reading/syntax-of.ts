import type { Language } from '../../domain/sparc/language';
import { python } from './python';
import { script } from './script';
import type { Syntax } from './syntax';

export function syntaxOf(language: Language): Syntax {
  return language === 'python' ? python : script;
}
