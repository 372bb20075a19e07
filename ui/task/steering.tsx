import type { ComponentChild } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { stateOf, textOf, type WireTask } from '../../src/cli/client/wire';
import { isPhase, PHASES } from '../../src/domain/sparc/phases';
import { hasEnded } from '../../src/domain/task';
import { openTask } from '../route';
import { useAction } from '../server/action';
import { call, send } from '../server/rpc';
import { isCheck, labelsOf } from '../server/task';
import { FileDiff } from '../text/diff';
import { readPatch } from '../text/patch';

/** By the step at which a task waits: the heading, and the button that sends the word it waits for. */
const QUESTIONS: Record<string, { title: string; button?: string; reply?: string }> = {
  approval: { title: 'Waiting for your approval', button: 'Approve', reply: 'approve' },
  'test-changes': {
    title: 'Existing tests were changed',
    button: 'Allow the test change',
    reply: 'approve',
  },
  paused: { title: 'Paused after a failure', button: 'Retry', reply: 'retry' },
};

const CHOICE = /^ {2}([a-z])\) (.+) \(.+\)$/gm;

/** The buttons take the place of the closing "Reply …", and a diff is shown as one. */
function Question({ text, hasButton }: { text: string; hasButton: boolean }): ComponentChild {
  const { words, files } = useMemo(() => {
    const said = hasButton ? text.replace(/\sReply "\w+"[^\n]*$/, '') : text;
    const at = hasButton ? said.indexOf('\ndiff --git ') : -1;
    if (at < 0) return { words: said, files: [] };
    return { words: said.slice(0, at), files: readPatch(said.slice(at + 1)) };
  }, [text, hasButton]);
  return (
    <>
      <p class="verbatim">{words.trim()}</p>
      {files.map((file) => (
        <FileDiff file={file} />
      ))}
    </>
  );
}

export function Steering({ task, onDone }: { task: WireTask; onDone: () => void }): ComponentChild {
  const { id: taskId, status } = task;
  const { phase: current, step = '' } = labelsOf(task);
  const action = useAction();
  const [text, setText] = useState('');
  const [phase, setPhase] = useState('');
  const [panel, setPanel] = useState<'guidance' | 'retry' | 'cancel'>();
  const [answered, setAnswered] = useState<string>();
  const [wasSent, setSent] = useState(false);

  const state = stateOf(status);
  const isOver = hasEnded(state);
  const isAsking = state === 'input-required' && answered !== status.timestamp;
  const question = QUESTIONS[step] ?? { title: 'The agent asks' };
  const canRetry = isPhase(current) || (isCheck(task) && isOver);
  const said = textOf(status.message);
  const choices = step === 'question' ? [...said.matchAll(CHOICE)] : [];

  const act = (work: (messageId: string) => Promise<unknown>, isGuidance = false): void =>
    action.run(async (messageId) => {
      await work(messageId);
      setAnswered(status.timestamp);
      setSent(isGuidance);
      setText('');
      setPanel(undefined);
      onDone();
    });
  const reply = (words: string): void =>
    act((messageId) => send({ messageId, taskId, parts: [{ text: words }] }), !isAsking);
  const retry = (): void =>
    act(async () => {
      const method = isOver || isAsking ? 'sparc/phase/retry' : 'sparc/phase/set';
      const params = { taskId, phase: phase || current, guidance: text.trim() || undefined };
      const next = await call<WireTask>(method, params);
      if (next.id !== taskId) openTask(next.id);
    });
  const toggle = (name: typeof panel, label: string): ComponentChild => (
    <button
      type="button"
      aria-expanded={panel === name}
      onClick={() => setPanel(panel === name ? undefined : name)}
    >
      {label}
    </button>
  );
  const field = (label: string, required: boolean): ComponentChild => (
    <textarea
      aria-label={label}
      placeholder={label}
      rows={2}
      required={required}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );

  const isOutdated = isOver ? panel !== 'retry' : isAsking && panel === 'guidance';
  const shown = (!isOutdated && panel) || (isAsking && 'answer');
  if (isOver && !canRetry) return null;
  return (
    <form
      class={`steering stack ${isOver ? 'over' : 'card'} ${isAsking ? 'asking' : ''}`}
      aria-label="Steering"
      onSubmit={(event) => {
        event.preventDefault();
        if (shown === 'retry') retry();
        else if (text.trim()) reply(text);
      }}
    >
      <div class="now">
        {isAsking ? <h2>{question.title}</h2> : !isOver && <p>{said || 'Waiting for a worker.'}</p>}
        <div class="buttons">
          {!isOver && !isAsking && !isCheck(task) && toggle('guidance', 'Guide…')}
          {canRetry && toggle('retry', isPhase(current) ? 'Retry a phase…' : 'Check again…')}
          {!isOver && toggle('cancel', 'Cancel…')}
        </div>
      </div>
      {isAsking && <Question text={said} hasButton={!!question.button} />}
      {shown === 'answer' && (
        <>
          {field(question.button ? 'What to change, if anything' : 'Your answer', true)}
          <div class="buttons">
            {choices.map(([, letter, value]) => (
              <button type="button" disabled={action.isBusy} onClick={() => reply(letter!)}>
                {value}
              </button>
            ))}
            {question.button && (
              <button
                type="button"
                class={text.trim() ? '' : 'primary'}
                disabled={action.isBusy || text.trim() !== ''}
                onClick={() => reply(question.reply!)}
              >
                {question.button}
              </button>
            )}
            <button class={text.trim() ? 'primary' : ''} disabled={action.isBusy || !text.trim()}>
              Send
            </button>
          </div>
        </>
      )}
      {shown === 'guidance' && (
        <>
          {field('Guidance for the next step', true)}
          <div class="buttons">
            <button class="primary" disabled={action.isBusy}>
              Send
            </button>
          </div>
        </>
      )}
      {shown === 'retry' && (
        <>
          {isPhase(current) && field('What to do differently (optional)', false)}
          <div class="buttons">
            {isPhase(current) && (
              <select
                aria-label="Phase"
                value={phase || current}
                onChange={(event) => setPhase(event.currentTarget.value)}
              >
                {PHASES.map((each) => (
                  <option>{each}</option>
                ))}
              </select>
            )}
            <button class="primary" disabled={action.isBusy}>
              {isPhase(current) ? 'Redo from there' : 'Run the check again'}
            </button>
          </div>
        </>
      )}
      {shown === 'cancel' && (
        <div class="buttons">
          <button
            type="button"
            class="danger"
            disabled={action.isBusy}
            onClick={() => act(() => call('CancelTask', { id: taskId }))}
          >
            Cancel the task
          </button>
          <span class="muted">Its work so far is kept.</span>
        </div>
      )}
      {wasSent && !shown && !isOver && (
        <p class="muted">Sent. The model gets it before its next step.</p>
      )}
      {action.error && (
        <p class="notice bad" role="alert">
          {action.error}
        </p>
      )}
    </form>
  );
}
