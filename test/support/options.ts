import { InvalidArgumentError } from 'commander';

/** A parser for a whole number within bounds, so that no run is without end. */
export function wholeNumber(least: number, most: number) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}
