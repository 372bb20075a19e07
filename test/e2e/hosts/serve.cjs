// Runs one host's app from the built package, and prints its port.
const { once } = require('node:events');

// So that a test run that is killed leaves no server behind.
process.stdin.on('end', () => process.exit()).resume();

async function main(host, ...args) {
  const server = await require(`./${host}.cjs`)(...args);
  if (server.listening === false) await once(server, 'listening');
  console.log((server.addr ?? server.address()).port);
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
