import { tokensOf } from '../docs/markdown';

export interface Step {
  readonly title: string;
  /** The text of each file that the reader saves, by its name. */
  readonly files: Record<string, string>;
  /** Each block of commands, with the output that the page shows for it. */
  readonly scripts: { readonly commands: string; output?: string }[];
}

/** Reads the tutorial's numbered steps. A block that it cannot place is an error. */
export function readTutorial(): Step[] {
  const steps: Step[] = [];
  let paragraph = '';
  for (const { type, lang, text } of tokensOf('docs/tutorial.md')) {
    if (type === 'heading' && /^\d+\. /.test(text)) {
      steps.push({ title: text, files: {}, scripts: [] });
    }
    if (type === 'paragraph') paragraph = text;
    if (type !== 'code') continue;

    const { files, scripts } = steps.at(-1);
    const name = /save\s+this\s+as\s+`(.+)`:$/i.exec(paragraph)?.[1];
    if (lang === 'sh') scripts.push({ commands: text });
    else if (lang === 'text') scripts.at(-1).output = text;
    else if (name) files[name] = `${text}\n`;
    else throw new Error(`The tutorial does not name this file:\n${text}`);
    paragraph = '';
  }
  return steps;
}
