import { z } from 'zod';
import { defineTool } from './tool';

// The workflow answers these itself, so they never reach a checkout.

export const submit = defineTool(
  'submit',
  "Ends the step. text is the step's document, or its summary. A refusal is this call's result.",
  { text: z.string() },
  ({ text }) => ({ kind: 'submit', subject: text }),
);

export const ask = defineTool(
  'ask',
  'Asks the caller what the project cannot tell you, and waits for the reply.',
  { question: z.string().trim().min(1) },
  ({ question }) => ({ kind: 'ask', subject: question }),
);

export const giveUp = defineTool(
  'give_up',
  'Ends the task as failed, if it cannot be done honestly. The work so far is kept.',
  { reason: z.string().trim().min(1) },
  ({ reason }) => ({ kind: 'give_up', subject: reason }),
);
