/**
 * The inbox element, the state behind an approval UI of your own, and renderers for cards.
 * @module
 */

export { type HttpApprovalsOptions, httpApprovals } from './transport/approvals/http-client.js';
export type { ApprovalsClient } from './transport/approvals/protocol.js';
export { reconnectingApprovals } from './transport/approvals/reconnecting.js';
export { type ChannelClient, connectChannel } from './transport/channel/client.js';
export { messagePort } from './transport/channel/port.js';
export { pageFetch } from './transport/loopback/page-fetch.js';
export { type EditField, editFields, withEdits } from './ui/inbox/edit-fields.js';
export { defineInboxElement, type InboxElement } from './ui/inbox/element.js';
export { createInbox } from './ui/inbox/inbox.js';
export type { Inbox, InboxResult, InboxSnapshot, Shown } from './ui/inbox/inbox-api.js';
export { createInboxScreen } from './ui/inbox/screen.js';
export { buttonsFor } from './ui/inbox/screen-answer.js';
export type {
  AnswerButton,
  AnswerNotice,
  InboxGrouping,
  InboxScreen,
  InboxTab,
  OpenRequest,
  Press,
  ReviewGroup,
  ScreenAnswer,
  ScreenSnapshot,
} from './ui/inbox/screen-api.js';
export { watchPage } from './ui/inbox/watch-page.js';
export { reviewCss } from './ui/render/css.js';
export { renderHtml } from './ui/render/html.js';
export { renderMarkdown } from './ui/render/markdown.js';
export { renderText, type TextOptions } from './ui/render/text.js';
export type { RenderOptions } from './ui/render/wording.js';
