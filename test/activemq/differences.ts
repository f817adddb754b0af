import type { Scenario } from './scenario';

export interface Difference {
  /** These two are the first and last cells of its row in docs/activemq.md. */
  readonly subject: string;
  readonly reason: string;
  /** What each scenario that shows it gives on lastq. */
  readonly outcomes: Readonly<Record<string, string>>;
}

export const DIFFERENCES: readonly Difference[] = [
  {
    subject: 'Last values',
    reason: 'Classic has no last-value queue. lastq follows Artemis.',
    outcomes: {
      'LastValues: is sent several values of a key': 'x2 y1',
      "LastValues: is sent several values under the queue's lastValueKey": 'x2 y1',
      'LastValues: has a listener that is busy while values change': 'few stale values',
      'LastValues: has a receiver that pauses while values change': 'x3 y3',
      'Spring: a container is busy while values change': 'x1 x3 y3',
      'STOMP messages: has a consumer that is busy while values change': 'x1 x3',
      "STOMP messages: is sent Artemis's key and duplicate id": 'x2 | a',
    },
  },
  {
    subject: "Artemis's other headers",
    reason: 'Programs written for either broker should work.',
    outcomes: {
      'LastValues: is sent one _AMQ_DUPL_ID by two connections': 'a c',
      'LastValues: is sent one _AMQ_DUPL_ID by two transactions': '1',
      'Timing: is sent _AMQ_SCHED_DELIVERY': 'a | on time',
      "STOMP topics: is given Artemis's names for a topic": 'topic',
    },
  },
  {
    subject: 'Failed STOMP deliveries',
    reason: "A queue's `maxAttempts` and backoff hold for every kind of client.",
    outcomes: {
      'STOMP acks: is told NACK until it makes a dead letter': 'a a* a* | b | a',
      'STOMP acks: has a consumer that keeps leaving without an ack': 'a a* a* | nothing | a',
    },
  },
  {
    subject: 'Priority',
    reason: 'SQS has no priorities, so each band is an SQS queue of its own.',
    outcomes: { 'Sending: tells apart neighbouring priorities': '8 9 0 1' },
  },
  {
    subject: 'Non-persistent messages',
    reason: 'lastq has one way to store a message, and it is durable.',
    outcomes: {
      'Restart: is killed and started again': 'persistent committed | a | kept',
    },
  },
  {
    subject: 'Expired messages',
    reason: 'An old value is rarely worth a dead letter, so each queue decides.',
    outcomes: { 'Timing: has a message expire on an ordinary queue': 'nothing | nothing' },
  },
  {
    subject: 'Large transactions',
    reason: 'A gateway keeps it in memory, and a Lambda function may have to finish its commit.',
    outcomes: { 'Transactions: commits 10,001 messages': 'TransactionRolledBackException | next' },
  },
  {
    subject: 'Browsing messages without a key',
    reason: 'SQS cannot show a message without delivering it.',
    outcomes: { 'Receiving: browses messages that have no key': 'JMSException | a b' },
  },
  {
    subject: 'XA',
    reason: 'A lastq transaction has no prepared state that another system could decide.',
    outcomes: { 'Refusals: asks for an XA transaction': 'XAException about xa | a' },
  },
  {
    subject: 'Selectors on queues, wildcards, composite consumers',
    reason: 'SQS can only hand out the next message of a single queue.',
    outcomes: {
      'Refusals: asks for a selector on a queue': 'JMSException about selector | a',
      'Refusals: asks for a wildcard': 'JMSException about wildcard | a',
      'Refusals: asks for a consumer of two queues': 'JMSException about several | a',
      "STOMP messages: asks for a queue's selector, a wildcard and cron":
        'ERROR about selector | ERROR about wildcard | ERROR about cron',
    },
  },
  {
    subject: 'Scheduled sends to a topic',
    reason: "A schedule belongs to a queue, so a topic's message is routed when it is sent.",
    outcomes: { 'Timing: has a subscriber join a topic while a message is scheduled': 'nothing' },
  },
  {
    subject: 'Cron and repeating schedules',
    reason: 'A scheduled message has one due time.',
    outcomes: {
      'Refusals: asks for a repeating schedule': 'JMSException about period | a',
      'Refusals: asks for cron in a transaction':
        'TransactionRolledBackException about cron | nothing',
      'Refusals: asks for a cron schedule': 'JMSException about cron | a',
    },
  },
  {
    subject: 'Administration through JMS',
    reason:
      'Dead letters and queues are managed through the command line and the API, and events go to CloudWatch.',
    outcomes: {
      'Refusals: asks for ActiveMQ.DLQ': 'JMSException about dead letter | a',
      "Refusals: asks for a queue's deletion": 'JMSException about delete | a',
      'Refusals: asks for an advisory topic': 'JMSException about advisor | a',
    },
  },
  {
    subject: 'OpenWire before version 9',
    reason: 'Only clients older than ActiveMQ 5.8 need it.',
    outcomes: { 'Connections: is offered OpenWire 6': 'JMSException' },
  },
];

export const LASTQ_OUTCOMES = new Map(
  DIFFERENCES.flatMap(({ outcomes }) => Object.entries(outcomes)),
);

/** Throws if a listed outcome names no scenario, or is the same as on Classic. */
export function checkDifferences(scenarios: readonly Scenario[]): void {
  for (const [name, outcome] of LASTQ_OUTCOMES) {
    const scenario = scenarios.find((each) => each.name === name);
    if (!scenario) throw new Error(`differences.ts names "${name}", which is no scenario.`);
    if (scenario.expected === outcome) throw new Error(`"${name}" shows no difference.`);
  }
}
