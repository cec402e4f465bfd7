import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

/** Says whether the element that takes the ref has come into view, or near it. */
export function useSeen(): [RefObject<HTMLSpanElement | null>, boolean] {
  const element = useRef<HTMLSpanElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setSeen(true),
      { scrollMargin: '200px' } as IntersectionObserverInit,
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, seen];
}
