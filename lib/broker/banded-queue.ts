import { BANDS, EXTRA_BANDS, type Band } from '../api/bands';
import { mapParallel, together } from '../aws/parallel';
import type { ReceivedRecord } from '../aws/received-record';
import type { Depth, Hiding, OutgoingRecord, ReceiveOptions, SqsQueue } from '../aws/sqs-queue';
import { groupBy } from '../collections';
import { SECOND_MS } from '../time';

/** A record for a lastq queue. Only a prioritized queue heeds its band. */
export interface QueueRecord extends OutgoingRecord {
  readonly band?: Band;
}

export interface LineDepth extends Depth {
  /** Set on a prioritized queue. */
  readonly visibleByBand?: Readonly<Record<Band, number>>;
}

/** The SQS side of a lastq queue: one SQS queue, or one for each band. */
export interface QueueLine extends Pick<SqsQueue, 'receive' | 'delete' | 'hide'> {
  depth(): Promise<LineDepth>;
  send(records: readonly QueueRecord[]): Promise<void>;
  /** The records are of one group and one band. */
  sendWhileInOrder(records: readonly QueueRecord[]): Promise<number>;
}

/** While all bands are empty, a message of a lower band waits at most this long to be noticed. */
const IDLE_POLL_MS = SECOND_MS;

/** A handle names its band, so that receipts and slots can keep it as they keep any other. */
export function inBand(band: Band, record: ReceivedRecord): ReceivedRecord {
  return { ...record, handle: prefixOf(band) + record.handle };
}

function prefixOf(band: Band): string {
  return band === 'normal' ? '' : `${band} `;
}

function bandOfHandle(handle: string): Band {
  return EXTRA_BANDS.find((band) => handle.startsWith(prefixOf(band))) ?? 'normal';
}

/** The three SQS queues of a prioritized queue, used as one. */
export class BandedQueue implements QueueLine {
  constructor(private readonly bands: Readonly<Record<Band, SqsQueue>>) {}

  async send(records: readonly QueueRecord[]): Promise<void> {
    const bandOf = ({ band = 'normal' }: QueueRecord): Band => band;
    await mapParallel(groupBy(records, bandOf), (same) => this.bands[bandOf(same[0])].send(same));
  }

  sendWhileInOrder(records: readonly QueueRecord[]): Promise<number> {
    return this.bands[records[0]?.band ?? 'normal'].sendWhileInOrder(records);
  }

  /**
   * Takes from the highest band that has anything. It may answer empty before `waitMs` is over.
   * Long polls of all bands at once would leave two running, to take messages that nobody handles.
   */
  async receive(options: ReceiveOptions): Promise<ReceivedRecord[]> {
    for (const band of BANDS) {
      const records = await this.receiveFrom(band, { ...options, waitMs: 0 });
      if (records.length > 0) return records;
    }
    if (options.waitMs <= 0) return [];
    return this.receiveFrom('high', { ...options, waitMs: Math.min(options.waitMs, IDLE_POLL_MS) });
  }

  async receiveFrom(band: Band, options: ReceiveOptions): Promise<ReceivedRecord[]> {
    const records = await this.bands[band].receive(options);
    return records.map((record) => inBand(band, record));
  }

  delete(handles: readonly string[]): Promise<string[]> {
    const items = handles.map((handle) => ({ handle }));
    return this.byBand(items, (sqs, own) => sqs.delete(own.map(({ handle }) => handle)));
  }

  hide(hidings: readonly Hiding[]): Promise<string[]> {
    return this.byBand(hidings, (sqs, own) => sqs.hide(own));
  }

  async depth(): Promise<LineDepth> {
    const depthOf = (band: Band): Promise<Depth> => this.bands[band].depth();
    const [high, normal, low] = await together([
      depthOf('high'),
      depthOf('normal'),
      depthOf('low'),
    ]);
    return {
      visible: high.visible + normal.visible + low.visible,
      hidden: high.hidden + normal.hidden + low.hidden,
      visibleByBand: { high: high.visible, normal: normal.visible, low: low.visible },
    };
  }

  /** Gives each band its own items, with SQS's handles. Returns the handles that were refused. */
  private async byBand<Item extends { readonly handle: string }>(
    items: readonly Item[],
    call: (sqs: SqsQueue, own: Item[]) => Promise<string[]>,
  ): Promise<string[]> {
    const groups = groupBy(items, ({ handle }) => bandOfHandle(handle));
    const refused = await mapParallel(groups, async (group) => {
      const band = bandOfHandle(group[0].handle);
      const prefix = prefixOf(band);
      const own = group.map((item) => ({ ...item, handle: item.handle.slice(prefix.length) }));
      return (await call(this.bands[band], own)).map((handle) => prefix + handle);
    });
    return refused.flat();
  }
}

/** One way to receive for each SQS queue of the line. */
export function receiversOf(line: QueueLine): QueueLine['receive'][] {
  if (!(line instanceof BandedQueue)) return [(options) => line.receive(options)];
  return BANDS.map((band) => (options) => line.receiveFrom(band, options));
}
