import type { ToolAction } from 'countersign';
import type { Input } from './policy.js';

/** One control of a page, as it is now. */
export interface Control {
  readonly site: string;
  readonly control: string;
  readonly password: boolean;
}

export type BrowserInput = Input<'browser_input'>;
export type Gesture = { ref: string } & (
  | { command: 'click' }
  | { command: 'fill'; text: string }
  | { command: 'press'; key: string }
);

/** The pane in which an agent browses. Each call throws where it cannot be done. */
export interface Preview {
  open(url: string): Promise<void>;
  /** The page's text and controls, without passwords. Earlier refs stop working. */
  snapshot(): Promise<unknown>;
  describe(ref: string): Promise<Control>;
  perform(gesture: Gesture): Promise<void>;
}

const nameOf = ({ command }: Gesture, password: boolean): string =>
  password && command === 'fill' ? 'secret_input' : 'browser_input';

/** Asks the page first, so that a password is never in any request but the one that hides it. */
export async function actionFor(preview: Preview, gesture: Gesture): Promise<ToolAction<BrowserInput>> {
  const { password, site, control } = await preview.describe(gesture.ref);
  return { kind: 'tool', name: nameOf(gesture, password), input: { site, control, ...gesture } };
}

/** A page goes on running while a person decides, so the control must still be the one that they were shown. */
export async function performApproved(preview: Preview, name: string, input: BrowserInput): Promise<void> {
  const { password, site, control } = await preview.describe(input.ref);
  if (nameOf(input, password) !== name || site !== input.site || control !== input.control)
    throw new Error('The page changed while this waited, so nothing was done. Take a new snapshot.');
  await preview.perform(input);
}
