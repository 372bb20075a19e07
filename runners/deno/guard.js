/* global Deno */
import process from 'node:process';

const { getOwnPropertyDescriptor, ownKeys } = Reflect;
const { is } = Object;

// What tests and the runner compare with. Date, Math, console and timers are fair to mock.
const BUILT_INS =
  'Array Boolean Error Function JSON Map Number Object Promise Reflect RegExp Set String'.split(
    ' ',
  );
const FAIR_TO_CHANGE = { __proto__: null, stackTraceLimit: true, prepareStackTrace: true };

/** Returns a function that names the first property changed since now, if there is one. */
export function watchForChanges(named) {
  const watched = [];
  const watch = (label, owner, key) =>
    watched.push({ label, owner, key, was: getOwnPropertyDescriptor(owner, key) });
  const builtIns = BUILT_INS.flatMap((name) => [
    [name, globalThis[name]],
    [`${name}.prototype`, globalThis[name].prototype ?? {}],
  ]);
  const arrayIterator = ['the array iterator', Object.getPrototypeOf([].values())];
  for (const [label, owner] of [...named, ...builtIns, arrayIterator]) {
    for (const key of ownKeys(owner)) {
      if (!FAIR_TO_CHANGE[key]) watch(`${label} (${String(key)})`, owner, key);
    }
  }
  for (const name of BUILT_INS) watch(name, globalThis, name);
  const objectPrototype = Object.prototype;
  const inherited = ownKeys(objectPrototype).length;

  // Indexed loops and saved functions only: anything else may be what was changed.
  return () => {
    if (ownKeys(objectPrototype).length !== inherited) return 'Object.prototype';
    for (let index = 0; index < watched.length; index++) {
      const { label, owner, key, was } = watched[index];
      const now = getOwnPropertyDescriptor(owner, key);
      if (!now || !is(now.value, was.value) || now.get !== was.get) return label;
    }
    return undefined;
  };
}

/** Removes the ways to the runtime's insides, and to the disk, that need no permission. */
export function closeSideDoors(refuseTests) {
  Deno.test = refuseTests;
  delete Deno[Deno.internal];
  for (const name of ['caches', 'localStorage', 'sessionStorage']) delete globalThis[name];
  for (const name of ['binding', 'getBuiltinModule']) delete process[name];
}
