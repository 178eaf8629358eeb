import { type BaseMessageLike, coerceMessageLikeToMessage, ToolMessage } from '@langchain/core/messages';
import { Command, isCommand } from '@langchain/langgraph';

type MessageFields = Pick<ToolMessage, 'content' | 'artifact' | 'status' | 'metadata'>;
type CommandFields = Pick<Command, 'update' | 'goto' | 'graph' | 'resume'>;

/** A tool's result, as data that the gate can redact, store and return again. */
export type Packed =
  { readonly message: MessageFields; readonly buffers?: readonly Uint8Array[] } | { readonly command: CommandFields };

/** The call that a message answers. */
export interface Answering {
  readonly name: string;
  readonly tool_call_id: string;
}

/**
 * LangChain turns a result into JSON before the gate sees it, and a Buffer into a list of numbers in which no secret would
 * be found. So each is taken out as bytes, and its place holds its number until it is put back.
 */
function replaceBuffers(
  content: ToolMessage['content'],
  replace: (numbers: number[]) => unknown,
): ToolMessage['content'] {
  if (typeof content !== 'string') return content;
  return content.replace(
    /(?<=\{"type":"Buffer","data":\[)[\d,]+(?=\]\})/g,
    (list) => `${replace(list.split(',').map(Number))}`,
  );
}

export function pack(result: ToolMessage | Command): Packed {
  if (isCommand(result)) {
    const { update, goto, graph, resume } = result;
    return { command: { update, goto, graph, resume } };
  }
  const { content, artifact, status, metadata } = result;
  const buffers: Uint8Array[] = [];
  const withNumbers = replaceBuffers(content, (bytes) => buffers.push(Uint8Array.from(bytes)) - 1);
  return { message: { content: withNumbers, artifact, status, metadata }, ...(buffers.length > 0 && { buffers }) };
}

/** The messages that a result adds to the graph. */
export const messagesOf = (result: ToolMessage | Command): object[] =>
  isCommand(result) ? [Object(result.update).messages ?? []].flat().map(Object) : [result];

/** What a tool told the model, or that it failed. A command's result is the message in it that answers the call. */
export function resultOf(packed: Packed, callId: string | undefined): { readonly result: unknown } {
  const isAnswer = (message: Partial<Answering>): boolean => message.tool_call_id === callId;
  const message: MessageFields | undefined =
    'message' in packed ? packed.message : [Object(packed.command.update).messages ?? []].flat().find(isAnswer);
  return { result: message?.status === 'error' ? { isError: true } : message?.content };
}

function messageOf({ content, artifact, status, metadata }: MessageFields, to: Answering, note?: string): ToolMessage {
  if (note !== undefined)
    content = typeof content === 'string' ? `${note}\n\n${content}` : [{ type: 'text', text: note }, ...content];
  return new ToolMessage({ ...to, content, artifact, status, metadata });
}

/** Rebuilds a result, with any note of an amendment at the head of its message. */
export function unpack(packed: Packed, to: Answering, note: string | undefined): ToolMessage | Command {
  if ('message' in packed) {
    const { message, buffers } = packed;
    const content = buffers
      ? replaceBuffers(message.content, ([index = 0]) => buffers[index]?.join())
      : message.content;
    return messageOf({ ...message, content }, to, note);
  }
  const { update } = packed.command;
  if (!update || !('messages' in update) || !Array.isArray(update.messages)) return new Command(packed.command);
  // One that was redacted or stored comes back in its JSON form.
  const messages = (update.messages as BaseMessageLike[])
    .map(coerceMessageLikeToMessage)
    .map((message) =>
      note !== undefined && ToolMessage.isInstance(message) && message.tool_call_id === to.tool_call_id
        ? messageOf(message, to, note)
        : message,
    );
  return new Command({ ...packed.command, update: { ...update, messages } });
}
