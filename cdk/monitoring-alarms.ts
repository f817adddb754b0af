import {
  Alarm,
  MathExpression,
  Stats,
  TreatMissingData,
  type AlarmProps as CloudWatchAlarmProps,
  type IMetric,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { Construct } from 'constructs';
import { MINUTE_MS, toSeconds } from '../lib/time';
import type { AlarmProps } from './alarm-props';
import type { IBroker, IQueue } from './interfaces';
import { knownMilliseconds } from './validation';

const DEFAULT_OLDEST_MS = 15 * MINUTE_MS;
/** With this many in flight, or ahead of every free group, a FIFO queue delivers nothing and gives no error. */
const SQS_STALL_MESSAGES = 120_000;
const STALL_THRESHOLD = 0.8 * SQS_STALL_MESSAGES;

export function addQueueAlarms(queue: IQueue, props: AlarmProps): void {
  const name = queue.queueName;
  addAlarm(queue, 'DeadLettersAlarm', props, {
    alarmDescription: `${name} has new dead letters. Run: lastq dead-letters ${name}`,
    metric: queue.metricDeadLettered(),
    threshold: 1,
  });
  addAlarm(queue, 'OldestMessageAlarm', props, {
    alarmDescription: `A message of ${name} has waited too long. Run: lastq queues ${name}`,
    metric: queue.metricOldestMessageAge(),
    threshold: toSeconds(knownMilliseconds(props.oldestMessage) ?? DEFAULT_OLDEST_MS),
  });
  // One alarm covers both limits, since another for each queue could push a stack past CloudFormation's 500.
  addAlarm(queue, 'InFlightAlarm', props, {
    alarmDescription: `${name} nears SQS's limit of messages in flight, or behind a deep group. Run: lastq queues ${name}`,
    metric: nearnessToStall(queue),
    threshold: STALL_THRESHOLD,
  });
}

/**
 * The messages in flight, or if they are more, those of one band that wait while its receives come back
 * empty. A backlog of many groups gives every receive a message, so that one is behind a deep group.
 */
function nearnessToStall(queue: IQueue): IMetric {
  const usingMetrics: Record<string, IMetric> = {};
  const inFlight: string[] = [];
  const blocked: string[] = [];
  for (const [band, sqs] of Object.entries({ normal: queue.sqsQueue, ...queue.bandSqsQueues })) {
    usingMetrics[`${band}_flying`] = sqs.metricApproximateNumberOfMessagesNotVisible();
    // The minimum leaves out the period in which a burst reached an empty queue.
    const lowest = { statistic: Stats.MINIMUM };
    usingMetrics[`${band}_waiting`] = sqs.metricApproximateNumberOfMessagesVisible(lowest);
    usingMetrics[`${band}_empty`] = sqs.metricNumberOfEmptyReceives();
    inFlight.push(`${band}_flying`);
    blocked.push(`IF(${band}_empty > 0, ${band}_waiting, 0)`);
  }
  const expression = `MAX([SUM([${inFlight.join(', ')}]), ${blocked.join(', ')}])`;
  return new MathExpression({
    expression,
    usingMetrics,
    label: 'In flight, or behind a deep group',
  });
}

/** `age` is in seconds, or for a stream in milliseconds. */
export function addSourceAlarm(
  source: Construct,
  age: { readonly metric: IMetric; readonly isInMilliseconds?: boolean },
  props: AlarmProps,
): void {
  const thresholdMs = knownMilliseconds(props.oldestMessage) ?? DEFAULT_OLDEST_MS;
  addAlarm(source, 'SourceBehindAlarm', props, {
    alarmDescription: `A source's events are not being stored. Its function's log says why.`,
    metric: age.metric,
    threshold: age.isInMilliseconds ? thresholdMs : toSeconds(thresholdMs),
  });
}

/** One for all sources. SQS's age leaves out an event that has failed three times, and this does not. */
export function addFailedEventsAlarm(broker: IBroker, props: AlarmProps): void {
  const id = 'FailedEventsAlarm';
  if (broker.node.tryFindChild(id)) return;
  addAlarm(broker, id, props, {
    alarmDescription: `A source keeps failing to store events. Its function's log says why.`,
    metric: broker.metricFailedEvents(),
    threshold: 1,
    evaluationPeriods: 3,
  });
}

interface AlarmRule extends Omit<CloudWatchAlarmProps, 'evaluationPeriods'> {
  readonly alarmDescription: string;
  readonly evaluationPeriods?: number;
}

/** `id` is also the heading of the alarm's section in the runbook, which the package includes. */
export function addAlarm(
  scope: Construct,
  id: string,
  { action }: AlarmProps,
  rule: AlarmRule,
): void {
  const alarmDescription = `${rule.alarmDescription}\nRunbook: lastq/docs/runbook.md#${id.toLowerCase()}`;
  // An idle queue publishes nothing.
  const defaults = { evaluationPeriods: 1, treatMissingData: TreatMissingData.NOT_BREACHING };
  const alarm = new Alarm(scope, id, { ...defaults, ...rule, alarmDescription });
  if (action) alarm.addAlarmAction(action);
}
