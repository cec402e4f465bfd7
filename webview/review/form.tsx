import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ReviewPage } from '../../src/model/review-view.ts';
import {
  CLARITY,
  FAIRNESS,
  FIX_TIMES,
  FixTime,
  objectionsOf,
  opinionOf,
  reviewerLabel,
  type PartForm,
  type Review,
} from '../../src/model/review.ts';
import { Button, LinkButton, Notice, TextArea } from '../shared/controls.tsx';
import { useAct, useKeys } from './editor.ts';

export type Edit = (change: Partial<PartForm>) => void;

interface Props {
  page: ReviewPage;
  reviewer: string;
  /** A ref, since keys can come faster than renders. */
  form: { current: PartForm };
  touched: boolean;
  edit: Edit;
}

const SAVED = {
  no: 'Not reviewed yet',
  yes: 'Saved',
  draft: 'Draft kept',
  stale: 'From an older version of the task',
};
const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

const answersOf = ({ clarity, fairness, fixTime }: PartForm): (number | undefined)[] => [
  clarity,
  fairness,
  fixTime && FixTime.options.indexOf(fixTime),
];

export function Form({ page, reviewer, form, touched, edit }: Props): VNode {
  const act = useAct();
  const root = useRef<HTMLDivElement>(null);
  const [answers, objections] = [answersOf(form.current), objectionsOf(form.current)];
  const asked = useRef(Math.max(0, answers.indexOf(undefined)));
  const [lacking, setLacking] = useState(false);
  const questions = [
    { legend: 'How clear is the issue?', options: CLARITY },
    {
      legend: page.task.kind === 'fix' ? 'How fair are the tests?' : 'How fair is the answer?',
      options: FAIRNESS,
      locked: !page.evidence,
    },
    { legend: 'How long would a fix take?', options: FIX_TIMES },
  ];
  const answer = (question: number, value: number): void => {
    edit([{ clarity: value }, { fairness: value }, { fixTime: FixTime.options[value] }][question] ?? {});
    asked.current = (question + 1) % questions.length;
  };
  // Fairness waits for the reveal, and is then the question that the digits answer.
  const turn = (): number =>
    questions[asked.current]?.locked ? (answersOf(form.current)[2] === undefined ? 2 : 0) : asked.current;
  const wasLocked = useRef(!page.evidence);
  if (wasLocked.current && page.evidence)
    [wasLocked.current, asked.current] = [false, Math.max(0, answers.indexOf(undefined))];
  const save = (): void => {
    const missing = answersOf(form.current).indexOf(undefined);
    if (missing < 0) return act({ type: 'save', form: form.current, taskHash: page.taskHash });
    asked.current = missing;
    setLacking(true);
  };
  const focus = (name: string): void => root.current?.querySelector<HTMLElement>(`.${name}`)?.focus();
  useKeys({
    ...Object.fromEntries([0, 1, 2, 3].map((value) => [String(value), () => answer(turn(), value)])),
    s: save,
    'Mod+Enter': save,
    o: () => focus('problem'),
    t: () => focus('notes'),
    Escape: () => (document.activeElement as HTMLElement | null)?.blur(),
  });
  const complete = !answers.includes(undefined);
  return (
    <div class="form" role="form" aria-label="Your review" ref={root}>
      {page.saved === 'stale' && (
        <Notice kind="warning">The task changed after your review, which no longer counts. Save it again.</Notice>
      )}
      {questions.map(({ legend, options, locked }, question) => (
        <fieldset key={legend} class={question === turn() ? 'asked' : ''} disabled={locked}>
          <legend>
            {legend} {locked && <span class="muted">(after the reveal)</span>}
          </legend>
          {options.map((label, value) => (
            <label key={label}>
              <input
                type="radio"
                name={legend}
                checked={answers[question] === value}
                onChange={() => answer(question, value)}
              />
              <kbd>{value}</kbd>
              <span>{label}</span>
            </label>
          ))}
        </fieldset>
      ))}
      <TextArea
        class="problem"
        label="Any other major problem (O)"
        rows={1}
        value={form.current.problem}
        onInput={(problem) => edit({ problem })}
      />
      <TextArea
        class="notes"
        label="Notes (T)"
        rows={3}
        value={form.current.notes}
        onInput={(notes) => edit({ notes })}
      />
      <div class="submit">
        <p role="status" class={objections.length > 0 ? 'rejects' : complete ? 'accepts' : ''}>
          {complete || (objections.length > 0 && !lacking)
            ? outcome(objections, page)
            : `${lacking ? 'Answer all three first. ' : ''}${questions[turn()]?.legend} (0 to 3)`}
        </p>
        <Button icon="check" title={`S, or ${MODIFIER}+Enter`} onClick={save}>
          Save and Next (S)
        </Button>
        <p class="muted">
          {SAVED[touched ? 'draft' : page.saved]} · as{' '}
          <LinkButton title="Change the name" onClick={() => act({ type: 'rename' })}>
            {reviewer}
          </LinkButton>
        </p>
      </div>
      {page.evidence?.others.map((other) => (
        <Opinion key={reviewerLabel(other)} review={other} />
      ))}
    </div>
  );
}

function outcome(objections: string[], { evidence }: ReviewPage): string {
  if (objections.length > 0) return `Rejects: ${objections.join('; ').slice(0, 120)}`;
  return evidence?.health === 'unsound' ? 'Accepts the task, once its findings are dismissed' : 'Accepts the task';
}

function Opinion({ review }: { review: Review }): VNode {
  return (
    <div class="other">
      <strong>{reviewerLabel(review)}</strong> {opinionOf(review)}
      <p class="muted">
        Clarity {review.clarity}, fairness {review.fairness}. {review.notes}
      </p>
    </div>
  );
}
