// Each event is written at once, so a process that dies leaves all that it knew.
const { appendFileSync } = require('node:fs');

const path = process.env.SPARC_REPORT;

module.exports = function report(event, details) {
  appendFileSync(path, `${JSON.stringify({ event, ...details })}\n`);
};
