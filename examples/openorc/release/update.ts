import { openAsBlob } from 'node:fs';
import { listenDownload } from 'countersign/node';

/** What the system's installer is told, as Electron's `autoUpdater.setFeedURL` takes it. */
export interface Feed {
  readonly url: string;
  readonly headers: { readonly authorization: string };
}

/** Serves a downloaded update for as long as `install` takes. */
export async function offerUpdate<Value>(file: string, install: (feed: Feed) => Promise<Value>): Promise<Value> {
  const { origin, authorization, close } = await listenDownload(await openAsBlob(file));
  try {
    return await install({ url: `${origin}/update.zip`, headers: { authorization } });
  } finally {
    await close();
  }
}
