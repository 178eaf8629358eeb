import { canonicalJson } from '../../core/canonical.js';
import type { Proposal } from '../../proposals/proposal.js';
import { type PausedCall, responseTo } from './pauses.js';

/** What the `approval.descriptor` of a paused part holds. The proposal names the part by its `toolCallId`. */
export interface ProposalDescriptor {
  /** What `gate.review` and `gate.approve` take. */
  readonly proposalId: string;
  /** What will happen, in a line. */
  readonly title: string;
}

interface Approval {
  readonly id: string;
  readonly approved?: boolean | undefined;
  readonly reason?: string | undefined;
  readonly descriptor?: unknown;
  readonly signature?: string | undefined;
  readonly inputSchemaInput?: unknown;
}

/** A part of a UI message or a chunk of its stream, in either version, as far as the adapter reads it. */
export interface Part {
  readonly type: string;
  readonly state?: string;
  readonly toolCallId?: string;
  readonly approval?: Approval;
  readonly [field: string]: unknown;
}

/** A UI message of the AI SDK's, in either version, as far as the adapter reads it. */
export interface ChatMessage<AnyPart = { readonly type: string }> {
  /** Unique within the conversation. */
  readonly id: string;
  /** `user`, `assistant` or `system`. */
  readonly role: string;
  /** Its text, tool calls and data. */
  readonly parts: readonly AnyPart[];
}

export type Messages = readonly ChatMessage<Part>[];

/**
 * A stream can change only the last message, and a resumed call may be in an earlier one. So the finished part is sent
 * as data of this type, which a browser that keeps the history sends back.
 */
export const RESUMED = 'data-resumed';

/** The type of the part that holds the notice of an interrupted run. It is data, so a page does not show it. */
export const INTERRUPTED = 'data-interrupted';

export function withNotice(messages: Messages, data: string): Messages {
  const last = messages.at(-1);
  const part = { type: INTERRUPTED, data };
  return last?.role === 'assistant'
    ? messages.with(-1, { ...last, parts: [...last.parts, part] })
    : [...messages, { id: crypto.randomUUID(), role: 'assistant', parts: [part] }];
}

export const isPaused = ({ state }: Part): boolean => state === 'approval-requested' || state === 'approval-responded';

export const toolNameOf = (part: Part): string =>
  part.type === 'dynamic-tool' ? String(part.toolName) : part.type.slice('tool-'.length);

export const descriptorOf = (proposal: Proposal | undefined): ProposalDescriptor | undefined =>
  proposal && { proposalId: proposal.id, title: proposal.title };

export function mapParts(messages: Messages, change: (part: Part) => Part | Part[]): Messages {
  return messages.map((message) => ({ ...message, parts: message.parts.flatMap(change) }));
}

export const partWith = (messages: Messages, approvalId: string): Part | undefined =>
  messages.flatMap(({ parts }) => parts).find(({ approval }) => approval?.id === approvalId);

/** Puts each part in the place of the one with the same approval. */
export function withParts(messages: Messages, parts: readonly Part[]): Messages {
  const byId = new Map(parts.map((part) => [part.approval?.id, part]));
  return mapParts(messages, (part) => (part.approval && byId.get(part.approval.id)) ?? part);
}

/** Puts the parts that came as `RESUMED` data where they belong. */
export function withResumedInPlace(messages: Messages): Messages {
  // A user's message comes from the browser even where the server keeps the history, and must not rewrite a result.
  const own = messages.filter(({ role }) => role === 'assistant');
  const resumed = own.flatMap(({ parts }) => parts.filter(({ type }) => type === RESUMED));
  if (resumed.length === 0) return messages;
  const rest = mapParts(messages, (part) => (part.type === RESUMED ? [] : part));
  return withParts(
    rest,
    resumed.map(({ data }) => data as Part),
  );
}

/** A saved part with a browser's answer from its copy: a person's approval, or the output of a tool that it runs itself. */
export function answeredPart(part: Part, copies: readonly Part[], runsInBrowser: boolean): Part {
  const isCopy = ({ toolCallId, approval }: Part) =>
    toolCallId === part.toolCallId && approval?.id === part.approval?.id;
  const { state = '', approval, output, errorText } = copies.findLast(isCopy) ?? part;
  if (part.approval && isPaused(part) && state === 'approval-responded') {
    const reason = typeof approval?.reason === 'string' ? approval.reason : undefined;
    return { ...part, state, approval: { ...part.approval, approved: approval?.approved === true, reason } };
  }
  if (!runsInBrowser || part.state !== 'input-available' || part.providerExecuted) return part;
  if (state === 'output-error') return { ...part, state, errorText: String(errorText) };
  return state === 'output-available' ? { ...part, state, output: output ?? null } : part;
}

/** A part that is waiting for this proposal, whatever a browser has answered. */
export function waitingPart(part: Part, proposal: Proposal): Part {
  const { approved: _, reason: __, ...approval } = part.approval as Approval;
  return { ...part, state: 'approval-requested', approval: { ...approval, descriptor: descriptorOf(proposal) } };
}

/** A resumed part, once this chunk has brought its result. If a person amended the call, the input is the one that ran. */
export function finishedPart(part: Part, call: PausedCall, { type, output, errorText }: Part): Part {
  const { approved, reason } = responseTo(call);
  const { action } = call.proposal ?? {};
  const ran = approved && action?.kind === 'tool' ? action.input : part.input;
  const isAmended = canonicalJson(ran) !== canonicalJson(JSON.parse(JSON.stringify(part.input)));
  const { descriptor, ...given } = part.approval as Approval;
  // What else an approval holds is about the input that the model sent.
  const approval = { ...(isAmended ? { id: given.id } : given), approved, reason };
  return {
    ...part,
    ...(isAmended && { input: ran }),
    state: type.slice('tool-'.length),
    ...(type === 'tool-output-available' ? { output } : type === 'tool-output-error' && { errorText }),
    approval: { ...approval, descriptor: descriptorOf(call.proposal) ?? descriptor },
  };
}

/**
 * The chunks that give a browser a part. Those other than text and tool calls are left to the next load.
 * @param withInput - The SDK would add a second part if the input came again for a call that is not in the last step.
 */
function chunksOf(part: Part, withInput: boolean): Part[] {
  const { type, state, toolCallId, approval, input, output, errorText } = part;
  if (type === 'step-start') return [{ type: 'start-step' }];
  if (type === 'text') {
    const id = crypto.randomUUID();
    return [
      { type: 'text-start', id },
      { type: 'text-delta', id, delta: part.text },
      { type: 'text-end', id },
    ];
  }
  if (toolCallId === undefined) return [];
  const call = { toolCallId, ...(type === 'dynamic-tool' && { dynamic: true }) };
  const chunks: Part[] = withInput
    ? [{ type: 'tool-input-available', ...call, toolName: toolNameOf(part), input }]
    : [];
  if (approval) {
    const { id: approvalId, descriptor: approvalDescriptor, signature, inputSchemaInput } = approval;
    const schemaInput = 'inputSchemaInput' in approval && { inputSchemaInput };
    chunks.push({
      type: 'tool-approval-request',
      toolCallId,
      approvalId,
      approvalDescriptor,
      signature,
      ...schemaInput,
    });
  }
  if (state === 'output-available') chunks.push({ type: 'tool-output-available', ...call, output });
  if (state === 'output-error') chunks.push({ type: 'tool-output-error', ...call, errorText });
  if (state === 'output-denied') chunks.push({ type: 'tool-output-denied', toolCallId });
  return chunks;
}

/** The chunks that change a part which a message already has. There are none for a part of another message. */
export function updateOf(message: ChatMessage<Part> | undefined, part: Part): Part[] {
  const parts = message?.parts ?? [];
  const place = parts.findIndex(({ approval }) => approval?.id === part.approval?.id);
  return place < 0 ? [] : chunksOf(part, place > parts.findLastIndex(({ type }) => type === 'step-start'));
}

/** The chunks that bring a browser's copy of a paused message up to the saved one, which another run may have finished. */
export function catchUp(copy: ChatMessage<Part>, saved: ChatMessage<Part>): Part[] {
  const steps = (message: ChatMessage<Part>): number[] =>
    message.parts.flatMap(({ type }, place) => (type === 'step-start' ? place : []));
  const later = saved.parts.slice(steps(saved)[steps(copy).length] ?? saved.parts.length);
  const changed = copy.parts.filter(isPaused).flatMap((part) => partWith([saved], part.approval?.id ?? '') ?? []);
  return [...changed.flatMap((part) => updateOf(copy, part)), ...later.flatMap((part) => chunksOf(part, true))];
}
