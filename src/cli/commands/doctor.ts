import { EXIT } from '../failures';
import type { Invocation } from '../invocation';
import { checkList } from '../output/terminal';

export async function doctor(
  { terminal, activity }: Invocation,
  flags: { json?: boolean },
): Promise<number> {
  activity.begin('Checking');
  const { diagnose } = (await import('../../app/diagnosis.js')).default;
  const findings = await diagnose();
  activity.end();
  const ok = findings.every(({ result }) => result !== 'wrong');
  const checks = findings.map(({ name, result, detail }) => ({
    result,
    text: `${name}: ${detail}`,
  }));
  if (flags.json) terminal.json({ ok, checks: findings });
  else terminal.result(checkList(checks, terminal.resultColors));
  return ok ? EXIT.ok : EXIT.failed;
}
