const report = require('./report.cjs');

const STATUS = { passed: 'passed', failed: 'failed' };

module.exports = class JestReporter {
  running = new Set();

  constructor() {
    // Jest often runs tests in this process, where an exit would lose every other file's results.
    const exit = process.exit.bind(process);
    process.exit = (code) => {
      if (this.running.size === 0) return exit(code);
      const error = new Error(
        `process.exit(${code ?? ''}) was called. Code under test must not exit.`,
      );
      for (const file of this.running) report('broken', { file, message: error.stack });
      throw error;
    };
  }

  onRunStart() {}

  onTestStart({ path: file }) {
    this.running.add(file);
    report('start', { file });
  }

  onTestResult({ path: file }, { testResults, testExecError, failureMessage }) {
    this.running.delete(file);
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      report('case', {
        file,
        titles: [...ancestorTitles, title],
        status: STATUS[status] ?? 'skipped',
        message: failureMessages?.join('\n'),
      });
    }
    if (testExecError) {
      const message = failureMessage ?? String(testExecError.message);
      report('broken', { file, message: message.replace(/^ {2,4}/gm, '') });
    }
    report('done', { file });
  }

  onRunComplete(_contexts, { wasInterrupted, runExecError }) {
    this.running.clear();
    if (runExecError) console.error(runExecError.stack ?? runExecError.message);
    else if (!wasInterrupted) report('end');
  }

  getLastError() {}
};
