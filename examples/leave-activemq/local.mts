import { once } from 'node:events';
import { startLocalBroker } from 'lastq/local';
import { handler } from './pack.js';

const broker = await startLocalBroker({ openwire: Number(process.env.OPENWIRE_PORT ?? 61616) });
console.log(`Listening on ${broker.openwireUrl}. Press Enter to start the Lambda consumer.`);
await once(process.stdin, 'data');
await broker.attach('orders', handler);
