import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  classifyEndpoint,
  createTurn,
  type DiagnosticReport,
  GuardedFetchError,
  type GuardedFetchOptions,
  guardedFetch,
  type Proposal,
  type Refusal,
  type Result,
  redact,
  refuse,
} from 'countersign';
import { createCommandRunner, liesWithin, openSqlite, type SqliteFile } from 'countersign/node';
import { diagnosticReport, type LastRequest, notices } from './about.js';
import { Game, type GameOptions } from './game.js';
import { loadGuidance } from './guidance.js';
import type { Mode } from './policy.js';
import { type Outcome, openProject, type Project, type ProjectOptions, proposalsIn } from './project.js';
import { listModels, ProviderError } from './provider.js';
import { prepareScene, TRUST } from './scene/propose.js';
import type { SceneChange } from './scene/vocabulary.js';
import { loadSession, type Session, saveSession } from './session.js';
import { converse, TURN_LIMITS, type TurnSetup } from './turn.js';

export interface Provider {
  /** The base address of an OpenAI-compatible server. */
  endpoint: string;
  model: string;
}

export interface OrcaOptions extends ProjectOptions, Pick<TurnSetup, 'onCall'> {
  /** The folder of one session, outside the project. Opening it again resumes the session. */
  readonly storage: string;
  /** May be changed at any time. A turn keeps what it started with. */
  readonly provider: Provider;
  readonly game?: GameOptions;
  readonly network?: Omit<GuardedFetchOptions, 'consented' | 'builtIn'>;
}

const NO_LIMITS = { calls: Infinity, bytes: Infinity, wallMs: Infinity, idleMs: Infinity, repeats: Infinity };
const BUSY = refuse('busy', 'A turn is under way. Wait for it to end, or stop it.');

/** An agent for one Godot project. Its methods are the user's controls; the model has only the tools. */
export class Orca {
  readonly #store: SqliteFile;
  readonly #project: Project;
  readonly #game: Game;
  readonly #file: string;
  readonly #session: Session;
  #request: LastRequest = { outcome: 'none' };
  #busy = false;

  constructor(private readonly options: OrcaOptions) {
    mkdirSync(options.storage, { recursive: true, mode: 0o700 });
    if (liesWithin(options.storage, options.root))
      throw new Error(
        `${options.storage} is inside the project, where the agent could reach it. Choose another folder.`,
      );
    this.#file = join(options.storage, 'session.json');
    this.#session = loadSession(this.#file);
    this.#store = openSqlite(join(options.storage, 'approvals.db'));
    this.#project = openProject(options, this.#store);
    this.#game = new Game(this.#project, { command: options.godot, ...options.game });
  }

  /** One turn. Aborting `stop` ends it, and cancels the card that is up. */
  async ask(
    prompt: string,
    stop?: AbortSignal,
  ): Promise<Result<{ text: string; warnings: readonly string[] }, string>> {
    if (this.#busy) return BUSY;
    const turn = createTurn({ limits: TURN_LIMITS, settings: this.options.provider });
    const signal = AbortSignal.any(stop ? [stop, turn.signal] : [turn.signal]);
    const [project, game, request] = [this.#project, this.#game, { outcome: 'in_progress' }];
    this.#request = request;
    this.#busy = true;
    // This renews the one request for Work. The budget is `turn`, which counts the model's calls and not the host's reads.
    project.chat.startTurn({ limits: NO_LIMITS });
    game.startTurn();
    try {
      const connection = await this.#connect(turn.settings.endpoint, signal);
      if (!connection.ok) {
        request.outcome = connection.code;
        return connection;
      }
      const guidance = await loadGuidance(project);
      const asked = { role: 'user', content: prompt } as const;
      const setup = {
        project,
        game,
        guidance,
        turn,
        request,
        signal,
        send: connection.fetch,
        onCall: this.options.onCall,
      };
      const text = await converse(setup, [...this.#session.history, asked]);
      for (const { role, content } of guidance.strip([asked, { role: 'assistant', content: text } as const]))
        this.#session.history.push({ role, content: redact(content).text });
      saveSession(this.#file, this.#session);
      request.outcome = 'completed';
      return { ok: true, text, warnings: guidance.warnings };
    } catch (error) {
      const failure = signal.aborted ? refuse('cancelled', 'The turn was stopped.') : failureOf(error);
      this.#request = { ...request, outcome: failure.code, http_status: (error as ProviderError).status };
      return failure;
    } finally {
      turn.end();
      this.#busy = false;
    }
  }

  async models(): Promise<Result<{ models: string[] }, string>> {
    const connection = await this.#connect(this.options.provider.endpoint);
    if (!connection.ok) return connection;
    return listModels(connection.fetch).then((models) => ({ ok: true, models }), failureOf);
  }

  async setMode(mode: Mode): Promise<Outcome> {
    return this.#busy ? BUSY : this.#project.chat.setMode(mode);
  }

  /** Shows the cards that an earlier turn or process left waiting, oldest first, and carries out the answers. */
  async resume(): Promise<Outcome[]> {
    if (this.#busy) return [BUSY];
    const outcomes: Outcome[] = [];
    const { gate } = this.#project;
    for (const { id, action } of (await proposalsIn(gate, ['pending', 'approved'])).reverse()) {
      const asked = await gate.ask(id);
      const outcome = asked.ok ? await gate.apply(asked.proposal.id) : asked;
      const consent = outcome.ok && action?.kind === 'consent' ? action : undefined;
      if (consent?.stage === 'endpoint') this.#confirm(consent.subject as string);
      const trusted = consent?.stage === TRUST && (consent.subject as SceneChange);
      outcomes.push(trusted ? await prepareScene(this.#project, trusted, { after: id }) : outcome);
    }
    return outcomes;
  }

  /** The changes that are in force, newest first. */
  async revertible(): Promise<Proposal[]> {
    return (await proposalsIn(this.#project.gate, ['applied'])).filter(({ kind, action }) => kind === 'edit' && action);
  }

  async revert(id: string): Promise<Outcome> {
    if (this.#busy) return BUSY;
    const now = await this.#project.chat.mode();
    if (!now.ok) return now;
    return now.mode === 'Work' ? this.#project.gate.revert(id) : refuse('denied', 'Switch to Work to revert a change.');
  }

  notices(): string[] {
    return notices(this.options.provider.endpoint, this.options.storage);
  }

  async report(): Promise<DiagnosticReport> {
    const { godot, provider } = this.options;
    const run = createCommandRunner({ timeoutMs: 10_000 });
    const said = godot && (await run({ kind: 'exec', argv: [...godot, '--version'] }).catch(() => undefined));
    return diagnosticReport(provider.endpoint, this.#request, said?.stdout.match(/^\d+(?:\.\d+)+/m)?.[0]);
  }

  /** Stops the game. Waiting cards and revert checkpoints stay in the session's folder. */
  async close(): Promise<void> {
    await this.#game.stop();
    this.#store.close();
  }

  /** Gives a `fetch` that is bound to the endpoint, after asking about one that is not on this computer. */
  async #connect(endpoint: string, signal?: AbortSignal): Promise<Result<{ fetch: typeof fetch }, string>> {
    const bind = () => guardedFetch(endpoint, { ...this.options.network, consented: this.#session.confirmed });
    const [bound, classified] = [bind(), classifyEndpoint(endpoint)];
    if (bound.ok || !classified.ok) return bound;
    const { origin } = classified.endpoint;
    const summary = `${bound.message} Your prompts and project content will go there. Confirming does not show that it can be trusted.`;
    const consent = await this.#project.chat.consent({ stage: 'endpoint', summary, subject: origin }, undefined, {
      signal,
    });
    if (!consent.ok) return bound;
    this.#confirm(origin);
    return bind();
  }

  #confirm(origin: string): void {
    this.#session.confirmed.push(origin);
    saveSession(this.#file, this.#session);
  }
}

function failureOf(error: unknown): Refusal<string> {
  if (error instanceof ProviderError || error instanceof GuardedFetchError) return refuse(error.code, error.message);
  const { message, cause } = error as Error;
  // That is how fetch reports a connection that failed.
  if (error instanceof TypeError && cause instanceof Error)
    return refuse('connection', `The endpoint could not be reached (${cause.message}).`);
  return refuse('failed', message);
}
