import type { Client } from '../../lib';

/** Takes and acks all that waits in a queue, and gives the bodies. */
export async function drain(client: Client, queue: string) {
  const bodies = [];
  for (;;) {
    const messages = await client.receive(queue, { max: 10 });
    if (messages.length === 0) return bodies;
    bodies.push(...messages.map(({ body }) => body));
    await Promise.all(messages.map((message) => message.ack()));
  }
}
