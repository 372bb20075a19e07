import { sleep } from '@temporalio/workflow';
import { defineSkill, TaskRejected, type NewArtifact } from '../../workflows/task';

// The compatibility kits choose what the agent does by how a message's id starts.

const FILE = { name: 'output', filename: 'output.txt', mediaType: 'text/plain' };
const saying = (text: string): NewArtifact[] => [{ name: 'output', text }];

/** The first prefix that fits wins. */
const ARTIFACTS: Record<string, NewArtifact[]> = {
  'tck-artifact-text': saying('Generated text content'),
  'tck-artifact-file-url': [{ ...FILE, url: 'https://example.com/output.txt' }],
  'tck-artifact-file': [{ ...FILE, bytes: 'dGNr' }],
  'tck-artifact-data': [{ name: 'output', data: { key: 'value', count: 42 } }],
  'tck-stream-001': saying('Stream hello from TCK'),
  'tck-stream-003': saying('Stream task lifecycle'),
  'tck-stream-ordering-001': saying('Ordered output'),
  'tck-stream-artifact-text': saying('Streamed text content'),
  'tck-stream-artifact-file': [{ ...FILE, bytes: 'dGNr' }],
  'tck-stream-artifact-chunked': [
    { name: 'output', text: 'chunk-1 ', lastChunk: false },
    { name: 'output', text: 'chunk-2', append: true },
  ],
};

export const scenarios = defineSkill(async (task) => {
  let { messageId } = task.request;
  while (messageId.startsWith('tck-input-required')) {
    ({ messageId } = await task.ask('What next?'));
  }
  if (messageId.startsWith('tck-reject-task')) throw new TaskRejected('rejected');

  await task.status('Working.');
  // The 0.3 kit, whose ids lack `tck-`, goes on calling a task for seconds after it began.
  if (!messageId.startsWith('tck-')) await sleep('5 seconds');
  const prefix = Object.keys(ARTIFACTS).find((one) => messageId.startsWith(one));
  for (const artifact of prefix ? ARTIFACTS[prefix]! : []) await task.artifact(artifact);
  return 'Hello from TCK';
});
