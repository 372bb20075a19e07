import { availableParallelism } from 'node:os';
import { PermanentError } from '../../domain/errors';
import { messageOf } from '../failure';
import { ChatPrompt } from './chat-prompt';
import { Generator } from './generator';
import type { Library, Llama } from './llama-types';
import type { LoadOptions } from './messages';
import { MAX_BATCH_TOKENS, PromptCache } from './prompt-cache';

// Memory for the whole context is taken at once, and some models are trained for 128k or more.
const LARGEST_DEFAULT_CONTEXT = 32_768;

export async function loadGenerator(options: LoadOptions): Promise<Generator> {
  const { library, llama } = await startLlama().catch((error: unknown) => {
    throw new PermanentError(
      `llama.cpp does not run on this machine: ${messageOf(error)}. ` +
        'Run `npm install --include=optional`, or choose a hosted model with SPARC_MODEL.',
    );
  });
  // More threads than cores makes llama.cpp many times slower.
  const threads = options.threads ?? Math.min(llama.cpuMathCores, availableParallelism());
  llama.maxThreads = threads;

  const weights = await llama
    .loadModel({ modelPath: options.modelPath })
    .catch((error: unknown) => {
      throw new PermanentError(
        `${options.modelPath} could not be loaded: ${messageOf(error)}. ` +
          'Replace the file, or choose another model with SPARC_MODEL.',
      );
    });
  const context = await weights
    .createContext({
      contextSize: options.contextTokens ?? { max: LARGEST_DEFAULT_CONTEXT },
      batchSize: MAX_BATCH_TOKENS,
      threads,
    })
    .catch((error: unknown) => {
      throw new PermanentError(
        `The model's context could not be created: ${messageOf(error)}. Lower SPARC_MODEL_CONTEXT.`,
      );
    });
  const sequence = context.getSequence();
  return new Generator(
    sequence,
    new ChatPrompt(library, weights),
    new PromptCache(sequence, options.scratchDir),
    // llama.cpp rounds the size up.
    Math.min(context.contextSize, options.contextTokens ?? Infinity),
  );
}

async function startLlama(): Promise<{ library: Library; llama: Llama }> {
  const library = await import('node-llama-cpp');
  const llama = await library.getLlama({
    build: 'never',
    skipDownload: true,
    progressLogs: false,
    logLevel: library.LlamaLogLevel.error,
  });
  return { library, llama };
}
