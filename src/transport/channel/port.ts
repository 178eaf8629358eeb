/** What a port tells its one listener. */
export interface PortListener {
  /** The longest frame, in characters. A port over a stream stops collecting beyond it. */
  readonly maxFrameLength: number;
  /** Whether to stop reading while the peer is not taking what was sent. Only one end may, or both could wait. */
  readonly throttle: boolean;
  /** A frame arrived. It is not trusted, and may be of any type or length. */
  frame(frame: unknown): void;
  /** The other end has gone. */
  closed(): void;
}

/** Carries frames, each a line of JSON, in order and both ways. Implement it for a transport of your own. */
export interface Port {
  /** Starts delivery. Called once. */
  listen(listener: PortListener): void;
  /** Sends one frame. */
  send(frame: string): void;
  /** Delivers what was sent, then lets go of the transport. */
  close(): void;
}

type MessageListener = (event: { readonly data?: unknown } | Event) => void;

/** A Web or Node `MessagePort`, a Web `Worker`, or Electron's `MessagePortMain`. */
export type MessagePortLike = {
  /** Sends a message. */
  postMessage(message: string): void;
  /** Starts delivery. */
  start?(): void;
  /** Disconnects. */
  close?(): void;
} & (
  | {
      /** Web events. */
      addEventListener(type: 'message' | 'close', listener: MessageListener): void;
    }
  | {
      /** Electron's events. */
      on(type: 'message' | 'close', listener: MessageListener): void;
    }
);

/** A port over a message port. Give each caller a port of its own: the port is its identity. */
export function messagePort(port: MessagePortLike): Port {
  return {
    listen(listener) {
      const on = 'addEventListener' in port ? port.addEventListener.bind(port) : port.on.bind(port);
      on('message', (event) => listener.frame('data' in event ? event.data : undefined));
      on('close', () => listener.closed());
      port.start?.();
    },
    send: (frame) => port.postMessage(frame),
    close: () => port.close?.(),
  };
}

/** Gives a function that takes text in any pieces and hands each line that is not blank to `listener`. */
export function splitFrames(listener: PortListener): (text: string) => void {
  let partial = '';
  const deliver = (frame: string): void => {
    partial = '';
    if (frame !== '' && frame !== '\r') listener.frame(frame);
  };
  return (text) => {
    let start = 0;
    for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', start)) {
      deliver(partial + text.slice(start, end));
      start = end + 1;
    }
    partial += text.slice(start);
    // The listener refuses it for its length, so its end need not be waited for.
    if (partial.length > listener.maxFrameLength) deliver(partial);
  };
}
