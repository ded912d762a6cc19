import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { STEADY_MS } from '../../../domain/overview.ts';

// The person's own doing.
const MOVES = ['scroll', 'resize', 'input'];

/**
 * Whether a button has stood still for a moment. When the queue moves, another card's button slides
 * under the pointer, and a click that was meant for the one before must not land on it.
 */
export function useSteady(): [RefObject<HTMLButtonElement | null>, RefObject<boolean>] {
  const button = useRef<HTMLButtonElement>(null);
  const steady = useRef(false);
  const [, redraw] = useState(false);
  useLayoutEffect(() => {
    let place: string | undefined;
    let timer: number | undefined;
    const set = (value: boolean): void => {
      steady.current = value;
      redraw(value);
    };
    const hasMoved = (): boolean => {
      const before = place;
      const { left = 0, top = 0 } = button.current?.getBoundingClientRect() ?? {};
      place = [left, top].map(Math.round).join();
      return place !== before;
    };
    const check = (): void => {
      if (!hasMoved()) return;
      set(false);
      clearTimeout(timer);
      timer = window.setTimeout(() => set(true), STEADY_MS);
    };
    const changes = new MutationObserver(check);
    changes.observe(document.body, { childList: true, subtree: true });
    for (const move of MOVES) addEventListener(move, hasMoved);
    check();
    return () => {
      changes.disconnect();
      for (const move of MOVES) removeEventListener(move, hasMoved);
      clearTimeout(timer);
    };
  }, []);
  return [button, steady];
}
