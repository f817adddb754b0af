import { Client, type SendOutcome } from 'lastq';

export interface Reading {
  readonly device: string;
  /** How often the device has started. It keeps this number when it loses power. */
  readonly boot: number;
  /** How many readings the device has taken since it started. */
  readonly count: number;
  readonly celsius: number;
}

const READINGS_PER_BOOT = 10n ** 12n;
const ABOVE_EVERY_READING = 10n ** 40n;

const client = new Client({ url: process.env.LASTQ_URL! });

/** The outcome is `stale` if the device has reported this reading, or a later one. */
export async function report(reading: Reading): Promise<SendOutcome> {
  // The count starts again at each boot, so alone it would make new readings look old.
  const version = BigInt(reading.boot) * READINGS_PER_BOOT + BigInt(reading.count);
  const { outcome } = await client.send('devices', reading, { key: reading.device, version });
  return outcome;
}

/** Null if the device is unknown or retired. */
export async function read({ device }: { device: string }): Promise<Reading | null> {
  const value = await client.values.get<Reading>('devices', device);
  return value?.body ?? null;
}

/** Deletes the state. The version keeps a late reading from bringing it back. */
export async function retire({ device }: { device: string }): Promise<void> {
  const withdrawal = { key: device, withdraw: true, version: ABOVE_EVERY_READING };
  await client.send('devices', undefined, withdrawal);
}
