import { StackDoor } from '../../../src/cli/stack/stack-door';
import { StackLink } from '../../../src/cli/stack/stack-link';
import type { StackMode } from '../../../src/cli/stack/stack-protocol';

let door: StackDoor;
afterEach(() => door.close());

async function stack(mode: StackMode) {
  const onEmpty = jest.fn(() => door.close());
  door = new StackDoor(mode, onEmpty);
  const address = await door.open();
  door.tell({ type: 'listening', url: 'here' });
  const attach = async (need: StackMode, token = address.token) => {
    const link = new StackLink({ ...address, token }, need, () => {});
    await link.first('hello');
    return link;
  };
  return { onEmpty, attach };
}

test('the stack outlasts the first command, and ends with the last', async () => {
  const { onEmpty, attach } = await stack('work');
  const [first, second] = [await attach('work'), await attach('read')];
  expect(await second.first('listening')).toEqual({ type: 'listening', url: 'here' });
  await first.leave();
  expect(onEmpty).not.toHaveBeenCalled();
  await second.leave();
  expect(onEmpty).toHaveBeenCalledTimes(1);
});

test('a run is never handed a stack that has no worker', async () => {
  const { attach } = await stack('read');
  const [reader, run] = [await attach('read'), await attach('work')];
  await reader.leave();
  expect(await run.first('listening')).toBeUndefined();
});

test('a connection without the token learns nothing and ends nothing', async () => {
  const { onEmpty, attach } = await stack('work');
  const stranger = await attach('work', 'wrong');
  expect(await stranger.first('hello', 'listening')).toBeUndefined();
  expect(onEmpty).not.toHaveBeenCalled();
});
