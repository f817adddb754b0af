import { Client } from 'lastq';
import { startLocalBroker } from 'lastq/local';

const broker = await startLocalBroker();
await new Client({ url: broker.url }).queues.put('devices', { requireKey: true, retain: true });
process.env.LASTQ_URL = broker.url;
const { read, report, retire } = await import('./devices.js');

const device = 'fridge-7';
console.log(await report({ device, boot: 1, count: 41, celsius: 4 }));
console.log(await report({ device, boot: 2, count: 1, celsius: 9 })); // It has restarted.
console.log(await report({ device, boot: 1, count: 42, celsius: 5 })); // This one is late.
console.log(await read({ device }));

await retire({ device });
console.log(await report({ device, boot: 2, count: 2, celsius: 8 }));
console.log(await read({ device }));

await broker.close();
