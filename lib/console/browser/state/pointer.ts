/** Keeps a click from landing on something that the operator did not aim at. */

const DOUBLE_CLICK_PIXELS = 12;
const DOUBLE_CLICK_MS = 500;
/** Nobody sees a new button and means to click it, without moving, sooner than this. */
const TIME_TO_AIM_MS = 1200;

/** The first click may open or close a dialog or a notice, which puts another button under the second. */
export function ignoreSecondClicks(): void {
  let first: Click | undefined;
  const filter = (event: MouseEvent): void => {
    const control = (event.target as Element).closest('button, a');
    const isByKeyboard = event.detail === 0;
    if (isByKeyboard || !control) return;
    const click = { control, x: event.clientX, y: event.clientY, at: event.timeStamp };
    if (first && isDoubleClick(first, click)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === 'click') {
      first = click;
    }
  };
  // A press would move the focus.
  addEventListener('mousedown', filter, { capture: true });
  addEventListener('click', filter, { capture: true });
}

interface Click {
  readonly control: Element;
  readonly x: number;
  readonly y: number;
  readonly at: number;
}

function isDoubleClick(first: Click, second: Click): boolean {
  const withinMs = first.control === second.control ? DOUBLE_CLICK_MS : TIME_TO_AIM_MS;
  const pixels = Math.hypot(second.x - first.x, second.y - first.y);
  return second.at - first.at < withinMs && pixels < DOUBLE_CLICK_PIXELS;
}

/** If a list got shorter, the browser would scroll up, and all that is left would move. */
export function keepScrollPosition(): void {
  addEventListener('scroll', () => {
    document.body.style.minHeight = `calc(100dvh + ${Math.floor(scrollY)}px)`;
  });
}
