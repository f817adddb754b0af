import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { convertToAttr } from '@aws-sdk/util-dynamodb';

type Operator = 'AND' | 'OR';

/** A piece of a DynamoDB expression. Values stay apart from its text, so none can alter it. */
export class Clause {
  constructor(
    readonly texts: readonly string[],
    readonly values: readonly unknown[],
    /** Set if it joins other clauses. */
    readonly operator?: Operator,
  ) {}
}

/** Write attributes as `#name`, and interpolate values. Join clauses with `all` and `any`. */
export function expr(texts: TemplateStringsArray, ...values: unknown[]): Clause {
  return new Clause(texts, values);
}

function join(operator: Operator, candidates: readonly (Clause | undefined)[]): Clause {
  const clauses = candidates.filter((clause) => clause !== undefined);
  if (clauses.length === 1 && clauses[0]) return clauses[0];
  const separators = clauses.slice(1).map(() => ` ${operator} `);
  return new Clause(['', ...separators, ''], clauses, operator);
}

/**
 * Multiplies out any OR, so that no condition needs parentheses. DynamoDB refuses redundant ones,
 * and each pair makes dynalite's backtracking parser several times slower.
 */
export function all(...clauses: (Clause | undefined)[]): Clause {
  const index = clauses.findIndex((clause) => clause?.operator === 'OR');
  if (index === -1) return join('AND', clauses);
  const alternatives = clauses[index]?.values as Clause[];
  return any(...alternatives.map((alternative) => all(...clauses.with(index, alternative))));
}

export function any(...clauses: (Clause | undefined)[]): Clause {
  return join('OR', clauses);
}

export const itemIsAbsent = expr`attribute_not_exists(#pk)`;

/** Stands for a value in `Changes`, to remove the attribute. */
export const REMOVE = Symbol('remove');

/** New values by attribute. An undefined one is left as it is. */
export type Changes<Item> = {
  readonly [Name in keyof Item]?: Item[Name] | Clause | typeof REMOVE;
};

export interface Placeholders {
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: Record<string, AttributeValue>;
}

/** Bounded, since every text is a literal of the source. */
const namesByText = new Map<string, string[]>();

function namesIn(text: string): string[] {
  let names = namesByText.get(text);
  if (!names) namesByText.set(text, (names = text.match(/(?<=#)\w+/g) ?? []));
  return names;
}

/** Renders the expressions of one request, and collects the placeholders that they use. */
export class ExpressionWriter {
  readonly placeholders: Placeholders = {};
  private readonly placeholderOf = new Map<unknown, string>();

  clause(clause: Clause | undefined): string | undefined {
    if (!clause) return undefined;
    let rendered = '';
    clause.texts.forEach((text, index) => {
      for (const name of namesIn(text)) this.name(name);
      rendered += index < clause.values.length ? text + this.operand(clause.values[index]) : text;
    });
    return rendered;
  }

  update(changes: object): string {
    const assignments: string[] = [];
    const removals: string[] = [];
    for (const [name, value] of Object.entries(changes)) {
      if (value === REMOVE) removals.push(this.name(name));
      else if (value !== undefined) assignments.push(`${this.name(name)} = ${this.operand(value)}`);
    }
    const sections: string[] = [];
    if (assignments.length > 0) sections.push(`SET ${assignments.join(', ')}`);
    if (removals.length > 0) sections.push(`REMOVE ${removals.join(', ')}`);
    return sections.join(' ');
  }

  projection(names: readonly string[] | undefined): string | undefined {
    return names && [...new Set(['pk', 'sk', ...names])].map((name) => this.name(name)).join(', ');
  }

  private name(name: string): string {
    (this.placeholders.ExpressionAttributeNames ??= {})[`#${name}`] = name;
    return `#${name}`;
  }

  private operand(value: unknown): string {
    if (value instanceof Clause) return this.clause(value) as string;
    const known = this.placeholderOf.get(value);
    if (known) return known;
    const placeholder = `:v${this.placeholderOf.size}`;
    this.placeholderOf.set(value, placeholder);
    const values = (this.placeholders.ExpressionAttributeValues ??= {});
    values[placeholder] = convertToAttr(value, { removeUndefinedValues: true });
    return placeholder;
  }
}
