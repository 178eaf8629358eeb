/**
 * A kind, its prefixes with spaces between them, and a sticky pattern for what follows a prefix.
 * `lead` is the part of the token that comes before the prefix. Of two rows that match, the earlier names the kind.
 */
export type Format = readonly [kind: string, prefixes: string, body: RegExp, lead?: RegExp];

// Lengths are minimums, since providers lengthen their tokens without notice.
const ALNUM_16 = /[A-Za-z\d]{16,}/y;
const ALNUM_24 = /[A-Za-z\d]{24,}/y;
const ALNUM_32 = /[A-Za-z\d]{32,}/y;
const ALNUM_52 = /[A-Za-z\d]{52,}/y;
const HEX_32 = /[A-Fa-f\d]{32,}(?![A-Za-z])/y;
const WORD_32 = /\w{32,}/y;
const URL_SAFE_10 = /[\w-]{10,}/y;
const URL_SAFE_20 = /[\w-]{20,}/y;
const URL_SAFE_40 = /[\w-]{40,}/y;
const PADDED_32 = /[\w=-]{32,}/y;
const DOTTED_20 = /[\w-]{20,}(?:\.[\w-]+)*/y;
const BASE64_32 = /[\w+/-]{32}[\w+/=-]*/y;
const BASE64_100 = /[A-Za-z\d+/]{100,}=*/y;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/iy;

/** Credentials that can be told by their own shape. A new kind needs a sample in `samples/tokens.fixture.ts`. */
export const FORMATS: readonly Format[] = [
  ['countersign-run-token', 'csr_', /[\w-]{43,}/y],
  ['countersign-device-key', 'csd_', /[\w-]{43,}/y],
  ['countersign-inbox-token', 'csi_', /[\w-]{43,}/y],
  ['openorc-device-key', 'oqd_', HEX_32],

  // AI
  ['anthropic-key', 'sk-ant-', URL_SAFE_20],
  ['openrouter-key', 'sk-or-v1-', HEX_32],
  ['langfuse-key', 'sk-lf-', UUID],
  ['openai-key', 'sk-', URL_SAFE_20],
  ['huggingface-token', 'hf_ api_org_', /[A-Za-z\d]{30,}/y],
  ['groq-key', 'gsk_', ALNUM_32],
  ['xai-key', 'xai-', ALNUM_32],
  ['perplexity-key', 'pplx-', ALNUM_32],
  ['replicate-token', 'r8_', WORD_32],
  ['fireworks-key', 'fw_ fpk_', ALNUM_24],
  ['nvidia-key', 'nvapi-', URL_SAFE_20],
  ['langsmith-key', 'lsv2_pt_ lsv2_sk_', WORD_32],
  ['pinecone-key', 'pcsk_', WORD_32],
  ['tavily-key', 'tvly-', URL_SAFE_20],
  ['firecrawl-key', 'fc-', HEX_32],
  ['browserbase-key', 'bb_live_', URL_SAFE_20],
  ['e2b-key', 'e2b_', ALNUM_32],
  ['elevenlabs-key', 'sk_', HEX_32],
  ['apify-token', 'apify_api_', ALNUM_24],
  ['bedrock-key', 'ABSK bedrock-api-key-', BASE64_100],

  // Cloud and infrastructure
  ['aws-access-key', 'AKIA ASIA ABIA ACCA AGPA AIDA AROA AIPA ANPA ANVA', /[A-Z\d]{16}(?![A-Za-z\d])/y],
  ['aws-access-key', 'A3T', /[A-Z\d]{17}(?![A-Za-z\d])/y],
  ['amazon-mws-token', 'amzn.mws.', UUID],
  ['google-api-key', 'AIza', /[\w-]{35,}/y],
  ['google-api-key', 'AQ.A', URL_SAFE_40],
  ['google-oauth-secret', 'GOCSPX-', URL_SAFE_20],
  ['google-oauth-token', 'ya29. ya29.c.', DOTTED_20],
  ['google-refresh-token', '1//0', URL_SAFE_40],
  ['azure-client-secret', '7Q~ 8Q~', /[\w~.-]{31,}/y, /(?<=([\w~.-]{3}))/y],
  ['azure-devops-token', 'AZDO', /[A-Za-z\d]{4}\b/y, /(?<=([A-Za-z\d]{76}))/y],
  ['alibaba-access-key', 'LTAI', /[A-Za-z\d]{20}\b/y],
  ['tencent-secret-id', 'AKID', /[A-Za-z\d]{32}\b/y],
  ['digitalocean-token', 'dop_v1_ doo_v1_ dor_v1_', HEX_32],
  ['cloudflare-token', 'cfk_ cfut_ cfat_', /[A-Za-z\d]{40,}/y],
  ['cloudflare-origin-key', 'v1.0-', /[\da-f]{24}-[\da-f]{100,}/y],
  ['heroku-key', 'HRKU-', URL_SAFE_20],
  ['vercel-token', 'vcp_ vci_ vca_ vcr_ vck_', /[A-Za-z\d]{20,}/y],
  ['netlify-token', 'nfp_ nfc_ nfo_ nfu_ nfb_', WORD_32],
  ['fly-token', 'fo1_ fm1a_ fm1r_ fm2_', BASE64_32],
  ['render-key', 'rnd_', ALNUM_24],
  ['scalingo-token', 'tk-us-', URL_SAFE_40],
  ['openshift-token', 'sha256~', URL_SAFE_40],
  ['tailscale-key', 'tskey-', URL_SAFE_20],
  ['defined-networking-key', 'dnkey-', PADDED_32],
  ['terraform-token', '.atlasv1.', PADDED_32, /(?<=([A-Za-z\d]{14}))/y],
  ['pulumi-token', 'pul-', HEX_32],
  ['infracost-key', 'ico-', ALNUM_32],
  ['vault-token', 'hvs. hvb. hvr.', URL_SAFE_20],
  ['doppler-token', 'dp.pt. dp.st. dp.sa. dp.said. dp.ct. dp.scim. dp.audit.', /(?:[\w-]{1,35}\.)?[A-Za-z\d]{40,}/y],
  ['1password-token', 'ops_ey', BASE64_32],
  ['1password-secret-key', 'A3-', /[A-Z\d]{6}-[A-Z\d]{6}-?[A-Z\d]{5}(?:-[A-Z\d]{5}){3}/y],
  ['age-secret-key', 'AGE-SECRET-KEY-1', ALNUM_52],

  // Source hosts and builds
  // An installation token may be an app's number and a JWT.
  ['github-token', 'ghs_', /\d{1,20}_eyJ[\w-]+(?:\.[\w-]+){0,2}/y],
  ['github-token', 'ghp_ gho_ ghu_ ghs_ ghr_', /\w{36,}/y],
  ['github-token', 'github_pat_', /\w{22,}/y],
  ['gitlab-token', 'glpat- gldt- glrt- glrtr- glcbt- glptt- glft- glffct- glimt- glwt-', DOTTED_20],
  ['gitlab-token', 'glagent- gloas- glsoat- GR1348941', DOTTED_20],
  ['bitbucket-password', 'ATBB', /[\w=-]{28,}/y],
  ['atlassian-token', 'ATATT3 ATCTT3', PADDED_32],
  ['sourcegraph-token', 'sgp_', WORD_32],
  ['circleci-token', 'CCIPAT_', WORD_32],
  ['buildkite-token', 'bkua_ bkaa_ bkaj_ bkar_ bkct_ bkpt_ bkpat_ bkps_', DOTTED_20],
  ['sonar-token', 'squ_ sqp_ sqa_', ALNUM_32],
  ['harness-key', 'pat. sat.', /[\w-]{22}\.[A-Za-z\d]{24}\.[A-Za-z\d]{20,}/y],
  ['octopus-key', 'API-', /[A-Z\d]{26,}/y],
  ['prefect-key', 'pnu_', ALNUM_32],
  ['postman-key', 'PMAK-', URL_SAFE_40],

  // Package registries
  ['npm-token', 'npm_ npms_', /\w{36,}/y],
  ['pypi-token', 'pypi-', /AgE[\w-]{40,}|[\w-]{85,}/y],
  ['rubygems-key', 'rubygems_', HEX_32],
  ['nuget-key', 'oy2', /[a-z\d]{43}\b/y],
  ['crates-token', 'cio', /[A-Za-z\d]{32}\b/y],
  ['clojars-token', 'CLOJARS_', ALNUM_52],
  ['docker-token', 'dckr_pat_ dckr_oat_', URL_SAFE_20],
  ['artifactory-token', 'AKCp cmVmd', ALNUM_52],

  // Chat and mail
  ['slack-token', 'xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xoxe.xoxb- xoxe.xoxp- xwfp-', URL_SAFE_10],
  ['slack-app-token', 'xapp-', URL_SAFE_10],
  ['slack-webhook', 'hooks.slack.com/', /(?:services|workflows|triggers)\/[A-Za-z\d/]{24,}/y],
  ['discord-webhook', 'discord.com/api/webhooks/ discordapp.com/api/webhooks/', /\d{1,24}\/[\w-]{40,}/y],
  ['discord-token', 'MTA MTE MTI MTM MTQ MTU', /[\w-]{20,25}\.[\w-]{6,7}\.[\w-]{27,}/y],
  ['teams-webhook', 'webhook.office.com/webhookb2/', /[\w@/-]{100,}/y],
  ['telegram-token', ':AA', /[\w-]{32,}/y, /(?<=(\d{5,16}))/y],
  ['matrix-token', 'syt_', WORD_32],
  ['twilio-key', 'SK0 SK1 SK2 SK3 SK4 SK5 SK6 SK7 SK8 SK9 SKa SKb SKc SKd SKe SKf', /[\da-f]{31}\b/y],
  ['sendgrid-key', 'SG.', /[\w-]{16,128}\.[\w-]{16,}/y],
  ['mailgun-key', 'key-', /[\da-f]{32}\b/y],
  ['mailchimp-key', '-us0 -us1 -us2 -us3 -us4 -us5 -us6 -us7 -us8 -us9', /\d?\b/y, /(?<=([\da-f]{32}))/y],
  ['brevo-key', 'xkeysib-', URL_SAFE_40],
  ['facebook-token', 'EAAC EAAM', /[A-Za-z\d]{100,}(?![+/=])\b/y],

  // Payments and commerce
  ['stripe-key', 'sk_live_ sk_test_ sk_prod_ sk_org_ rk_live_ rk_test_ rk_prod_', ALNUM_16],
  ['stripe-webhook-secret', 'whsec_', BASE64_32],
  ['square-token', 'sq0atp- sq0csp-', URL_SAFE_20],
  ['braintree-token', 'access_token$production$ access_token$sandbox$', /[a-z\d]{16}\$[\da-f]{32}/y],
  ['checkout-key', 'sk_ sk_test_', UUID],
  ['flutterwave-key', 'FLWSECK- FLWSECK_TEST-', URL_SAFE_10],
  ['plaid-token', 'access-sandbox- access-development- access-production-', UUID],
  ['shopify-token', 'shpat_ shpca_ shppa_ shpss_ shpua_', ALNUM_32],
  ['shippo-token', 'shippo_live_ shippo_test_', HEX_32],
  ['easypost-key', 'EZAK EZTK', ALNUM_52],
  ['duffel-token', 'duffel_live_ duffel_test_', PADDED_32],

  // Databases
  ['supabase-token', 'sbp_ sb_secret_', URL_SAFE_20],
  ['planetscale-token', 'pscale_tkn_ pscale_oauth_ pscale_pw_', /[\w=.-]{31,}[\w=-]/y],
  ['neon-key', 'napi_', ALNUM_52],
  ['aiven-password', 'AVNS_', URL_SAFE_10],
  ['databricks-token', 'dapi', /[A-Fa-f\d]{32,}(?:-\d)?/y],
  ['airtable-token', 'pat', /[A-Za-z\d]{14}\.[\da-f]{64}/y],

  // Observability
  ['grafana-token', 'glc_ glsa_ eyJrIjoi', BASE64_32],
  ['sentry-token', 'sntrys_ sntryu_ sntrya_ sntryi_ sntrym_', BASE64_32],
  ['new-relic-key', 'NRAK- NRII- NRJS-', /[\w-]{19,}/y],
  ['dynatrace-token', 'dt0c01. dt0s01. dt0s02. dt0s16.', /[A-Za-z\d]{8,}\.[A-Za-z\d]{40,}/y],
  ['axiom-token', 'xaat-', URL_SAFE_20],
  ['posthog-key', 'phx_ phs_ pha_ phr_', ALNUM_32],
  ['launchdarkly-key', 'sdk-', UUID],

  // Documents and design
  ['linear-key', 'lin_api_ lin_oauth_', WORD_32],
  ['notion-token', 'ntn_', ALNUM_32],
  ['notion-token', 'secret_', /[A-Za-z\d]{43}\b/y],
  ['figma-token', 'figd_', URL_SAFE_20],
  ['contentful-token', 'CFPAT-', URL_SAFE_40],
  ['dropbox-token', 'sl. sl.u.', /[\w=-]{130,}/y],
  ['hubspot-token', 'pat-na1- pat-eu1-', UUID],
  ['typeform-token', 'tfp_', DOTTED_20],
  ['readme-key', 'rdme_', ALNUM_52],
  ['frameio-token', 'fio-u-', PADDED_32],
  ['adobe-secret', 'p8e-', ALNUM_32],
  ['maxmind-key', '_mmk', /(?!\w)/y, /(?<=([A-Za-z\d]{6}_[A-Za-z\d]{29}))/y],
];
