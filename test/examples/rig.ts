import { Client } from '../../lib';
import { startLocalBroker, type LocalBroker } from '../../lib/local';
import { Proxy } from '../client/proxy';
import { drain } from '../support/drain';
import { PATIENCE_MS } from '../support/wait';

jest.mock('lastq', () => jest.requireActual('../../lib'), { virtual: true });
jest.mock('lastq/lambda', () => jest.requireActual('../../lib/lambda'), { virtual: true });

/** A broker for a recipe's code, which reaches the API through a proxy that can spoil requests. */
export function useRig(queues: Record<string, object>) {
  const rig = {
    broker: undefined as LocalBroker,
    client: undefined as Client,
    proxy: undefined as Proxy,
    /** A handler reads LASTQ_URL when it is loaded, so call this once the broker runs. */
    load: (file: string) => jest.requireActual(`../../examples/${file}`),
    pass: (ms: number) => rig.broker.advanceTime(ms, { handlerWaitMs: PATIENCE_MS }),
    drain: (queue: string) => drain(rig.client, queue),
  };
  beforeAll(async () => {
    rig.broker = await startLocalBroker({ autoCreateQueues: false });
    rig.client = new Client({ url: rig.broker.url });
    rig.proxy = await new Proxy(rig.broker.url).start();
    process.env.LASTQ_URL = rig.proxy.url;
    for (const [name, options] of Object.entries(queues))
      await rig.client.queues.put(name, options);
  });
  afterEach(() => jest.restoreAllMocks());
  afterAll(async () => {
    rig.proxy.close();
    await rig.broker.close();
  });
  return rig;
}

/** The client does not retry this answer, so the code that gets it ends there, as in a crash. */
export const REFUSAL = { status: 403, body: { message: 'Forbidden' } };
