import type { VNode } from 'preact';
import type { Subscription } from '../../../api/answers';
import { getTopic } from '../api/calls';
import { plural } from '../parts/format';
import { Text } from '../parts/text';
import { useProblem } from '../state/notices';
import { linkTo } from '../state/place';
import { usePoll } from '../state/poll';

export function TopicPage({ name }: { name: string }): VNode {
  const { data: topic, error } = usePoll(name, (signal) => getTopic({ name, signal }));
  useProblem(error);
  if (!topic) return <h1>{name}</h1>;

  const { subscriptions } = topic;
  return (
    <>
      <div>
        <h1>{name}</h1>
        <p class="muted">Topic · {plural(subscriptions.length, 'subscription')}</p>
      </div>
      <section class="card" aria-label="Subscriptions" data-stale={Boolean(error)}>
        {subscriptions.length === 0 ? (
          <p class="placeholder">No queue is subscribed, so what is sent here goes nowhere.</p>
        ) : (
          <table class="subscriptions">
            <thead>
              <tr>
                <th scope="col">Queue</th>
                <th scope="col">Gets</th>
              </tr>
            </thead>
            <tbody>{subscriptions.map(rowOf)}</tbody>
          </table>
        )}
      </section>
    </>
  );
}

function rowOf({ queue, filter, selector }: Subscription): VNode {
  const conditions = Object.entries({
    Filter: filter && JSON.stringify(filter),
    Selector: selector,
  }).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return (
    <tr key={queue}>
      <th scope="row">
        <a class="link" href={linkTo({ queue })}>
          {queue}
        </a>
      </th>
      <td>
        {conditions.length === 0 && 'Every message'}
        {conditions.map(([kind, text]) => (
          <p>
            {kind}:{' '}
            <code>
              <Text>{text}</Text>
            </code>
          </p>
        ))}
      </td>
    </tr>
  );
}
