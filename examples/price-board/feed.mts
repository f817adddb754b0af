process.env.LASTQ_URL ??= 'http://127.0.0.1:4680';
const { handler: publish } = await import('./publish.js');

await publish({ revision: 1, prices: { 'eu/ACME': 101, 'eu/GLOBEX': 7, 'us/INITECH': 55 } });
await publish({ revision: 3, prices: { 'eu/ACME': 103, 'eu/GLOBEX': null } });
await publish({ revision: 2, prices: { 'eu/ACME': 102, 'eu/GLOBEX': 8 } }); // This one is late.
