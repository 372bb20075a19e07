import { createHash } from 'node:crypto';

// Whatever needs Node or the outside world is an activity.
export async function checksum(text: string): Promise<string> {
  return createHash('sha256').update(text).digest('hex');
}
