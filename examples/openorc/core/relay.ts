import { type Gate, type Review, refuse } from 'countersign';
import { type LocalServer, listenRelay } from 'countersign/node';
import { createService, type Device, defineManifest, type Handlers } from 'countersign/transport';
import { renderText } from 'countersign/ui';
import * as z from 'zod';

/** A bridge to one person's Slack channel. */
export interface TeamDevice extends Device {
  readonly owner: string;
  readonly channel: string;
}

interface Button {
  readonly id: string;
  readonly review: Review;
  readonly device: TeamDevice;
  readonly until: number;
}

const BUTTON_MS = 10 * 60_000;
const PER_POLL = 20;
/** As much as one Slack section holds, never ending inside a surrogate pair. */
const PAGE = /[\s\S]{1,2800}(?<![\uD800-\uDBFF])/g;

const manifest = defineManifest({
  version: 1,
  commands: {
    poll: {
      input: z.strictObject({}),
      output: z.array(z.array(z.strictObject({ text: z.string(), button: z.string().optional() }))),
    },
    answer: {
      input: z.strictObject({ button: z.string(), user: z.string(), channel: z.string(), allow: z.boolean() }),
      output: z.void(),
    },
  },
});

/** The team relay: a device fetches its owner's waiting requests as pages, and reports which button was pressed. */
export function listenTeamRelay(gate: Gate, devices: () => Iterable<TeamDevice>, now = Date.now): Promise<LocalServer> {
  // In memory, so that no button outlives the app.
  let buttons: Button[] = [];
  const live = (device: TeamDevice): Button[] => {
    buttons = buttons.filter(({ until }) => now() < until);
    return buttons.filter((button) => button.device.keyHash === device.keyHash);
  };

  function pagesOf(review: Review, device: TeamDevice): { text: string; button?: string }[] {
    const known = live(device).find((button) => button.review.id === review.id);
    const button = known ?? { id: crypto.randomUUID(), review, device, until: now() + BUTTON_MS };
    if (!known) buttons.push(button);
    const pages = renderText(review).match(PAGE) ?? [];
    // Only under the last page, so that nobody answers a part of the request.
    return pages.map((text, index) => (index === pages.length - 1 ? { text, button: button.id } : { text }));
  }

  const handlers: Handlers<typeof manifest.commands, { role: string; device: TeamDevice }> = {
    async poll(_input, { caller: { device } }) {
      const listed = await gate.list({ status: 'pending', limit: 1000 });
      if (!listed.ok) return listed;
      const own = listed.proposals.filter(({ requester }) => requester === device.owner).slice(-PER_POLL);
      const shown = await Promise.all(own.reverse().map(({ id }) => gate.review(id)));
      return shown.flatMap((found) => (found.ok ? [pagesOf(found.review, device)] : []));
    },
    answer({ button: id, user, channel, allow }, { caller: { device } }) {
      const button = live(device).find((known) => known.id === id);
      if (!button || user !== device.owner || channel !== device.channel)
        return refuse('not_granted', 'This button is not yours, or no longer works.');
      buttons = buttons.filter((other) => other !== button);
      const { id: proposal, digest } = button.review;
      const by = `${user} on Slack`;
      return allow ? gate.approve(proposal, { by, digest }) : gate.reject(proposal, { by });
    },
  };
  const service = createService({ manifest, handlers, grants: { device: 'all' } });
  const options = { devices, maxBodyBytes: 256_000 };
  return listenRelay((request, { device }) => service.fetch({ role: 'device', device }, request), options);
}
