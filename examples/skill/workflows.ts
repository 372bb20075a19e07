import { proxyActivities } from '@temporalio/workflow';
import { defineSkill, TaskRejected } from 'durable-sparc/workflow';
import type * as activities from './activities';

const { checksum } = proxyActivities<typeof activities>({ startToCloseTimeout: '1 minute' });

/** Drafts release notes from a list of changes, and waits as long as it takes for a sign-off. */
export const releaseNotes = defineSkill(async (task) => {
  const changes = task.request.text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  if (changes.length === 0) throw new TaskRejected('Send the changes as text, one on each line.');

  for (;;) {
    await task.status(`Listing ${changes.length} changes.`, { phase: 'draft' });
    const notes = `# Release notes\n\n${changes.map((change) => `- ${change}\n`).join('')}`;
    await task.artifact({ name: 'notes.md', text: notes, mediaType: 'text/markdown' });

    const answer = await task.ask('Reply "approve", or name a missing change.', {
      phase: 'review',
    });
    if (answer.text.trim().toLowerCase() === 'approve') {
      const signOff = { by: answer.from, sha256: await checksum(notes) };
      await task.artifact({ name: 'sign-off.json', data: signOff });
      return `Approved by ${answer.from}.`;
    }
    changes.push(answer.text.trim());
  }
});
