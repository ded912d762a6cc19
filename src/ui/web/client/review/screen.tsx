import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { FileDiff, ReviewItem } from '../../../../domain/review.ts';
import { countOf, visibleText } from '../../../../domain/text.ts';
import { itemLook } from '../../../../domain/wording.ts';
import { api } from '../api.ts';
import { Lazy } from '../diff/lazy.tsx';
import { useKept } from '../kept.ts';
import { useUpdate } from '../live.ts';
import { type Loaded, useLoaded, useRunRefresh } from '../loading.ts';
import { bound, Empty, Glyph, Icon, Problem, Segments, Size, State, searching } from '../parts.tsx';
import { link } from '../route.ts';
import { Waits } from '../waits.tsx';
import { Brief } from './brief.tsx';
import { Decisions } from './decide.tsx';
import { FileView, type Showing } from './file.tsx';
import { useMarks } from './marks.tsx';
import { FileTree } from './tree.tsx';

const LAYOUTS = [
  [false, 'Unified'],
  [true, 'Side by side'],
] as const;
const SPANS = [
  [true, 'Since you last looked'],
  [false, 'All changes'],
] as const;
// A diff up to this size is drawn whole. A larger one is drawn as it nears the screen.
const EAGER_LINES = 600;

export function reviewLink({ runId, id }: Pick<ReviewItem, 'runId' | 'id'>): string {
  return link('review', runId, id);
}

type ScreenProps = { address: string; waiting: ReviewItem[] };

export function ReviewScreen({ address, waiting }: ScreenProps): VNode {
  const refresh = useRunRefresh(address.split('/')[0]);
  const loaded = useLoaded<ReviewItem>(api`/review/item?address=${address}`, refresh);
  if (!loaded.value) return <Problem text={loaded.error} />;
  return <Review {...loaded} item={loaded.value} waiting={waiting} />;
}

type ReviewProps = Loaded<ReviewItem> & { item: ReviewItem; waiting: ReviewItem[] };

function Review({ item, error, reload, waiting }: ReviewProps): VNode {
  const update = useUpdate();
  const marks = useMarks(item.address);
  const [split, setSplit] = useKept('split', false, localStorage);
  const [latestOnly, setLatestOnly] = useState(true);
  const [filter, setFilter] = useState('');
  const [drawer, setDrawer] = useState(false);
  const sinceLook = latestOnly && item.revisions.length > 0 && item.review !== 'landed';
  const source = api`/review/diff?address=${item.address}&sinceLook=${sinceLook}`;
  const diff = useLoaded<FileDiff[]>(source, {
    when: `${item.commit} ${item.status} ${item.proofOutdated}`,
    everyMs: item.status === 'running' ? 2000 : undefined,
  });
  const all = diff.value;
  const files = useMemo(() => {
    const holds = (text: string | null): unknown =>
      text?.toLowerCase().includes(filter.toLowerCase());
    return all?.filter(({ path, patch }) => !filter || holds(path) || holds(patch)) ?? [];
  }, [all, filter]);
  const sum = (of: 'insertions' | 'deletions'): number =>
    files.reduce((total, file) => total + file[of], 0);
  const showing: Showing = {
    source,
    sinceLook,
    split: split && innerWidth > 640,
    eager: sum('insertions') + sum('deletions') + files.length * 6 <= EAGER_LINES,
    marks,
    takesComments: !update.readOnly && item.can.includes('revise'),
  };

  const at = waiting.findIndex(({ address }) => address === item.address);
  const others = [...waiting.slice(at + 1), ...waiting.slice(0, Math.max(0, at))];
  // A landing takes as long as its check, and the person may have moved on by then.
  const next = useRef<string>(undefined);
  next.current = others[0] ? reviewLink(others[0]) : link('review');
  useEffect(() => () => (next.current = undefined), []);
  const goOn = (): void => void (next.current && location.assign(next.current));
  const goTo = (path: string): void => {
    setDrawer(false);
    const section = document.getElementById(`file ${path}`);
    section?.focus({ preventScroll: true });
    section?.scrollIntoView();
    // Its neighbours are drawn only now, and Safari does not keep the place when they grow.
    setTimeout(() => section?.scrollIntoView(), 100);
  };

  return (
    <div class="review">
      <aside class={drawer ? 'side open' : 'side'}>
        <button type="button" class="drawer-only" onClick={() => setDrawer(false)}>
          Back to the diff
        </button>
        <Queue waiting={waiting} at={at} />
        <nav class="side-files" aria-label="Files">
          <h2 class="bar">
            <span class="grow">Files</span>
            {all && `${all.filter(marks.isSeen).length} of ${all.length} seen`}
          </h2>
          <input
            {...searching('Filter files', 'Filter by name or code')}
            {...bound(filter, setFilter)}
          />
          <FileTree
            files={files}
            marks={marks}
            flagged={new Set(item.care.flatMap((care) => care.files))}
            onPick={goTo}
          />
        </nav>
      </aside>
      <div class="review-main">
        <header class="review-head bar">
          <a class="icon drawer-only" href={link('review')} aria-label="All that waits for review">
            <Glyph name="back" />
          </a>
          <h1 class="clipped" title={item.title}>
            {item.title}
          </h1>
          <span class="grow bar pinned">
            <State look={itemLook(item)} />
          </span>
          <button type="button" class="drawer-only" onClick={() => setDrawer(true)}>
            Files
          </button>
          {!update.readOnly && (
            <Decisions item={item} marks={marks} onDecided={goOn} onChanged={reload} />
          )}
        </header>
        <div class="stack review-body">
          <Problem text={error} />
          <Waits
            where={(one) => one.runId === item.runId && one.item === item.id && !item.review}
          />
          <Brief item={item} />
          <div class="bar wraps heading">
            <h2>
              {all && files.length < all.length && `${files.length} of `}
              {all ? countOf(all.length, 'file') : 'Changes'}
            </h2>
            <span class="grow">
              <Size insertions={sum('insertions')} deletions={sum('deletions')} />
            </span>
            {item.revisions.length > 0 && item.review !== 'landed' && (
              <Segments label="Span" options={SPANS} value={sinceLook} onChange={setLatestOnly} />
            )}
            <span class="wide-only">
              <Segments label="Layout" options={LAYOUTS} value={split} onChange={setSplit} />
            </span>
          </div>
          <Problem text={diff.error} />
          {all?.length === 0 && (
            <Empty
              title={sinceLook ? 'Nothing has changed since you last looked' : 'No diff to show'}
              text={item.branch ? `Its branch is \`${item.branch}\`.` : 'It has no branch.'}
            />
          )}
          {files.map((file) => (
            <section
              key={file.path}
              id={`file ${file.path}`}
              class="card file"
              aria-label={visibleText(file.path)}
              data-stop
              tabIndex={-1}
            >
              <Lazy
                lines={
                  marks.isSeen(file) ? 2 : (file.patch ? file.insertions + file.deletions : 0) + 3
                }
                eager={showing.eager || file === files[0]}
              >
                {() => <FileView file={file} showing={showing} />}
              </Lazy>
            </section>
          ))}
        </div>
      </div>
    </div>
  );
}

function Queue({ waiting, at }: { waiting: ReviewItem[]; at: number }): VNode {
  return (
    <nav class="side-queue" aria-label="To review">
      <h2 class="bar">
        <a class="grow" href={link('review')}>
          To review
        </a>
        {waiting.length}
      </h2>
      {waiting.map((item, index) => (
        <a
          key={item.address}
          class="bar"
          href={reviewLink(item)}
          aria-current={index === at ? 'page' : undefined}
          data-key={{ [at - 1]: '[', [at + 1]: ']' }[index]}
        >
          <Icon look={itemLook(item)} />
          <span class="grow clipped">{item.title}</span>
          {item.changes && <Size {...item.changes} />}
        </a>
      ))}
    </nav>
  );
}
