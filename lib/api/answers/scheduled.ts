import type { MessageAnswer } from './messages';
import type { Page, Progress } from './paging';

/** A message that is not due yet. */
export interface ScheduledAnswer extends MessageAnswer {
  /** Names this one scheduled message, even if others have the same id. */
  readonly scheduleId: string;
  /** ISO 8601. */
  readonly deliverAt: string;
  /** Set if it withdraws its key's value. */
  readonly withdraw?: true;
}

export interface ScheduledPage extends Page {
  /** Soonest first. */
  readonly messages: ScheduledAnswer[];
}

export interface CancelAnswer extends Progress {
  /** How many messages this request cancelled. None of them is ever delivered. */
  readonly count: number;
}
