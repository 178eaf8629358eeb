import type { IncomingMessage, ServerResponse } from 'node:http';

/** One request as Node gave it, with its body read. */
export interface Exchange {
  readonly incoming: IncomingMessage;
  readonly outgoing: ServerResponse;
  readonly url: string;
  readonly body: Buffer | undefined;
  /** Headers to put in place of the client's; `null` removes one. */
  readonly headers?: Readonly<Record<string, string | null>> | undefined;
}

function headersOf({ incoming: { rawHeaders }, headers: replaced = {} }: Exchange): Headers {
  const headers = new Headers();
  for (let i = 0; i < rawHeaders.length; i += 2) headers.append(rawHeaders[i] as string, rawHeaders[i + 1] as string);
  for (const [name, value] of Object.entries(replaced)) {
    if (value === null) headers.delete(name);
    else headers.set(name, value);
  }
  return headers;
}

function realRequest(exchange: Exchange, headers = headersOf(exchange)): Request {
  const { incoming, outgoing, url, body } = exchange;
  const controller = new AbortController();
  const init = { method: incoming.method, headers, body: body as BodyInit | undefined, signal: controller.signal };
  const request = new Request(url, init);
  const abortIfCut = (): void => {
    // Naming `request` keeps it alive: once it is collected, its signal no longer follows ours.
    if (!outgoing.writableEnded && !request.signal.aborted) controller.abort();
  };
  if (outgoing.destroyed) abortIfCut();
  else outgoing.once('close', abortIfCut);
  return request;
}

/**
 * Stands in for a `Request`, which costs more to construct than a whole reply does to send. It answers the common
 * questions itself, and builds the real one for everything else.
 */
class LazyRequest {
  readonly #exchange: Exchange;
  #headers: Headers | undefined;
  #real: Request | undefined;
  #read = false;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  static real(lazy: LazyRequest): Request {
    if (lazy.#real) return lazy.#real;
    lazy.#real = realRequest(lazy.#exchange, lazy.#headers);
    if (lazy.#read) void lazy.#real.arrayBuffer();
    return lazy.#real;
  }

  get method(): string | undefined {
    return this.#exchange.incoming.method;
  }

  get url(): string {
    return this.#exchange.url;
  }

  get headers(): Headers {
    this.#headers ??= headersOf(this.#exchange);
    return this.#real?.headers ?? this.#headers;
  }

  async text(): Promise<string> {
    return this.#takeText() ?? LazyRequest.real(this).text();
  }

  async json(): Promise<unknown> {
    const text = this.#takeText();
    return text === undefined ? LazyRequest.real(this).json() : JSON.parse(text);
  }

  #takeText(): string | undefined {
    const { body } = this.#exchange;
    if (!body || this.#real || this.#read) return undefined;
    this.#read = true;
    return UTF8.decode(body);
  }
}

const UTF8 = /* @__PURE__ */ new TextDecoder();

/**
 * Makes the stand-in a `Request` in every other respect, and gives whether the platform then takes it for one.
 * Where `Request` keeps its state in private fields it cannot, and handlers get the real thing.
 */
function completeStandIn(): boolean {
  const sample = new Request('http://127.0.0.1/');
  for (const key of [...Reflect.ownKeys(Request.prototype), ...Reflect.ownKeys(sample)]) {
    if (Object.hasOwn(LazyRequest.prototype, key)) continue;
    Object.defineProperty(LazyRequest.prototype, key, {
      get(this: LazyRequest) {
        const real = LazyRequest.real(this);
        const value = Reflect.get(real, key);
        return typeof value === 'function' ? value.bind(real) : value;
      },
      set(this: LazyRequest, value: unknown) {
        Object.defineProperty(this, key, { value, writable: true, configurable: true });
      },
    });
  }
  Object.setPrototypeOf(LazyRequest.prototype, Request.prototype);
  Object.defineProperty(LazyRequest.prototype, 'constructor', { value: Request });
  const probe = { incoming: { method: 'PUT', rawHeaders: [] }, outgoing: { destroyed: true }, url: sample.url };
  try {
    return new Request(new LazyRequest(probe as unknown as Exchange) as unknown as Request).method === 'PUT';
  } catch {
    return false;
  }
}

let standInWorks: boolean | undefined;

/** The Web `Request` for an exchange. Its signal aborts if the connection ends before the response does. */
export function toRequest(exchange: Exchange): Request {
  standInWorks ??= completeStandIn();
  return standInWorks ? (new LazyRequest(exchange) as unknown as Request) : realRequest(exchange);
}
