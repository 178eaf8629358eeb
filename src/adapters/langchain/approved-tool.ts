import type { CallbackManagerForToolRun } from '@langchain/core/callbacks/manager';
import type { ToolCall, ToolMessage } from '@langchain/core/messages';
import type { Command } from '@langchain/langgraph';

/** A tool, as far as LangChain's own `invoke` reaches into it. */
interface Invokable {
  invoke(call: ToolCall, config?: unknown): Promise<unknown>;
  _call(input: unknown, run: CallbackManagerForToolRun | undefined, config?: unknown): unknown;
}

/** One call's hold on a tool. */
export interface ApprovedTool {
  /** Gives a stand-in that starts the tool at most once, and only with these arguments, whatever middleware follows. */
  standIn<Tool extends object>(tool: Tool, args: unknown): Tool;
  /** Ends the tool's run for its callbacks, with what has been through the gate. */
  report(result: ToolMessage | Command, failure: string | undefined): Promise<void>;
}

const CHANGED =
  'Middleware changed the arguments after they were judged, so the tool was not called. The host must list guardMiddleware last.';

const silent = async (): Promise<void> => {};

export function approvedTool(): ApprovedTool {
  let end: Pick<CallbackManagerForToolRun, 'handleToolEnd' | 'handleToolError'> | undefined;

  /** Callbacks feed tracing and streams, and would be given the result, the error and each yield unredacted. */
  function holdBack(run: CallbackManagerForToolRun): void {
    end = { handleToolEnd: run.handleToolEnd.bind(run), handleToolError: run.handleToolError.bind(run) };
    Object.assign(run, { handleToolEnd: silent, handleToolError: silent, handleToolEvent: silent });
  }

  return {
    standIn(tool, args) {
      const source = tool as Invokable;
      const approved = JSON.stringify(args);
      let started: Promise<unknown> | undefined;
      const overrides: Invokable = {
        async invoke(call, config) {
          if (JSON.stringify(call.args) !== approved) throw new Error(CHANGED);
          // Middleware that retries gets the first outcome again.
          started ??= source.invoke.call(this, call, config);
          return started;
        },
        _call(input, run, config) {
          if (run) holdBack(run);
          return source._call(input, run, config);
        },
      };
      return Object.assign(Object.create(tool), overrides);
    },
    async report(result, failure) {
      await (failure === undefined ? end?.handleToolEnd(result) : end?.handleToolError(new Error(failure)));
    },
  };
}
