import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { cut } from './result';
import { defineTool } from './tool';

const FOR_THE_REST = 'For the rest, send the output to a file in /tmp and search that.';
const STASHES = /\bgit stash\b/;
const UNSTASHES = /\bgit stash (?:pop|apply|list|show|drop|clear)\b/;
const STASH_IS_NOT_KEPT =
  'A stash is not stored, and can be lost between calls. Pop it in the command that makes it.';
const INSTALLS = /\b(?:npm|pnpm|yarn|pip3?|uv|poetry|cargo|go) (?:install|i|ci|add|get|sync)\b/;
const HOW_TO_INSTALL = 'There is no network. Put the package in the manifest, and call install.';

export const bash = defineTool(
  'bash',
  "Runs a command in a new shell at the root, with the project's toolchain, git and rg, and no network. Background processes end with it. Keep scratch files in /tmp.",
  {
    command: z
      .string()
      .refine((text) => text.trim() && !text.includes('\0'), 'is empty or has a NUL'),
    timeoutSeconds: z.number().positive().optional().describe('Default 120'),
  },
  ({ command, timeoutSeconds }) => ({
    kind: 'work',
    subject: command,
    async run(checkout, call) {
      const timeLimitMs = timeoutSeconds && timeoutSeconds * 1000;
      const { code, output, limit } = await checkout.run(command, { ...call, timeLimitMs });
      if (STASHES.test(command) && !UNSTASHES.test(command)) checkout.note(STASH_IS_NOT_KEPT);
      if (code !== 0 && INSTALLS.test(command)) checkout.note(HOW_TO_INSTALL);
      // Struck first: a cut could leave half of a secret.
      const safe = checkout.secrets.strike(stripVTControlCharacters(output));
      const ending = limit ? `The command was stopped: it ${limit}.` : `Exit code ${code}`;
      const text = `${ending}\n${cut(safe, () => FOR_THE_REST)}`.trimEnd();
      return { text, failed: code !== 0 };
    },
  }),
);
