import type { ComponentChild } from 'preact';
import { useState } from 'preact/hooks';
import type { WirePart } from '../src/cli/client/wire';
import { REPO_JOBS } from '../src/domain/repo/job';
import { PHASES } from '../src/domain/sparc/phases';
import { openTask, useTitle } from './route';
import { useAction } from './server/action';
import { call, send } from './server/rpc';

/** In base64 this fits a request, unless the operator has lowered the limit by much. */
const PIECE_BYTES = 4 * 1024 * 1024;

const SOURCES = {
  archive: 'Bundle or tar.gz',
  url: 'Git URL',
  new: 'New project',
  module: 'One module',
};

type Source = keyof typeof SOURCES;

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(',')[1] ?? '');
    reader.onerror = () => reject(reader.error!);
    reader.readAsDataURL(blob);
  });
}

async function upload(archive: File): Promise<{ pieces: string[] }> {
  const pieces: string[] = [];
  for (let at = 0; at < archive.size; at += PIECE_BYTES) {
    const bytes = await base64Of(archive.slice(at, at + PIECE_BYTES));
    pieces.push((await call<{ piece: string }>('sparc/repo/upload', { bytes })).piece);
  }
  return { pieces };
}

async function start(
  form: FormData,
  source: Source,
  isCheck: boolean,
  messageId: string,
): Promise<void> {
  const typed = (name: string): string | undefined =>
    (form.get(name) as string | null)?.trim() || undefined;
  const text = typed('request');
  const parts: WirePart[] = text ? [{ text }] : [];
  for (const file of form.getAll('files') as File[]) {
    if (file.name) parts.push({ filename: file.name, raw: await base64Of(file) });
  }
  const [url, cost] = [typed('url'), typed('cost')];
  const { task } = await send(
    { messageId, parts },
    {
      ...(isCheck ? { skill: 'check' } : { forceTask: true, approve: form.getAll('approve') }),
      repo:
        source === 'archive'
          ? await upload(form.get('archive') as File)
          : url && { url, ref: typed('ref') },
      newProject: source === 'new' || undefined,
      existingTests: 'ask',
      onDisagreement: 'ask',
      job: typed('job'),
      directory: typed('directory'),
      testCommand: typed('testCommand'),
      budget: cost && { maxCostUsd: Number(cost) },
    },
  );
  if (task) openTask(task.id);
}

function Options(props: { isCheck: boolean; hasRepository: boolean }): ComponentChild {
  return (
    <details class="options">
      <summary>Options</summary>
      <div class="fields">
        {props.hasRepository && (
          <>
            <label>
              Job
              <select name="job">
                <option value="">Found from the request</option>
                {REPO_JOBS.map((job) => (
                  <option>{job}</option>
                ))}
              </select>
            </label>
            <label>
              Test command
              <input name="testCommand" placeholder="Detected" />
            </label>
            <label>
              Directory
              <input name="directory" placeholder="The root" />
            </label>
          </>
        )}
        {!props.isCheck && (
          <label>
            Most it may cost, in US dollars
            <input name="cost" type="number" min="0.01" step="0.01" placeholder="The default" />
          </label>
        )}
      </div>
      {!props.isCheck && (
        <fieldset class="choices">
          <legend>Wait for my approval after</legend>
          {PHASES.map((phase) => (
            <label>
              <input type="checkbox" name="approve" value={phase} /> {phase}
            </label>
          ))}
        </fieldset>
      )}
    </details>
  );
}

export function StartPage({ isCheck }: { isCheck: boolean }): ComponentChild {
  const [chosen, setSource] = useState<Source>('archive');
  const action = useAction();
  useTitle(isCheck ? 'Check a patch' : 'New task');
  const sources = (Object.keys(SOURCES) as Source[]).slice(0, isCheck ? 2 : undefined);
  const source = sources.includes(chosen) ? chosen : 'archive';
  return (
    <form
      class="medium stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        action.run((messageId) => start(form, source, isCheck, messageId));
      }}
    >
      <nav class="tabs" aria-label="What to start">
        <a href="#/new" aria-current={!isCheck && 'page'}>
          Start a task
        </a>
        <a href="#/new/check" aria-current={isCheck && 'page'}>
          Check a patch
        </a>
      </nav>
      <div class="card stack">
        <label>
          {isCheck ? 'What the patch is meant to do (optional)' : 'Request'}
          <textarea
            name="request"
            rows={isCheck ? 2 : 6}
            required={!isCheck}
            placeholder="Pagination drops the last row when it is alone on its page."
          />
        </label>
        <fieldset class="choices">
          <legend>{isCheck ? 'The repository, without the patch' : 'Work on'}</legend>
          {sources.map((each) => (
            <label key={each}>
              <input
                type="radio"
                name="source"
                checked={each === source}
                onChange={() => setSource(each)}
              />{' '}
              {SOURCES[each]}
            </label>
          ))}
        </fieldset>
        {source === 'url' && (
          <div class="fields">
            <label>
              Repository URL
              <input name="url" required placeholder="https://example.com/you/project.git" />
            </label>
            <label>
              Branch, tag or commit
              <input name="ref" placeholder="The default branch" />
            </label>
          </div>
        )}
        {source === 'archive' && (
          <label>
            Repository file
            <input name="archive" type="file" required />
            <small>
              Make one with <code>git bundle create repo.bundle HEAD</code>
            </small>
          </label>
        )}
        <label key={isCheck}>
          {isCheck ? 'Patch' : 'Your own tests and other files (optional)'}
          <input
            name="files"
            type="file"
            required={isCheck}
            multiple={!isCheck}
            accept={isCheck ? '.patch,.diff' : undefined}
          />
        </label>
        <Options isCheck={isCheck} hasRepository={source === 'url' || source === 'archive'} />
        {action.error && (
          <p class="notice bad" role="alert">
            {action.error}
          </p>
        )}
        <div class="buttons">
          <button class="primary" disabled={action.isBusy}>
            {action.isBusy ? 'Sending…' : isCheck ? 'Check' : 'Start'}
          </button>
        </div>
      </div>
    </form>
  );
}
