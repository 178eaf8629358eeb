import { ALNUM, BASE64, BASE64_URL, DIGITS, HEX, LOWER, type Random, UPPER } from './random.fixture.js';

const ALPHABETS: Readonly<Record<string, string>> = {
  a: ALNUM,
  b: BASE64,
  c: LOWER + UPPER,
  d: DIGITS,
  h: HEX,
  l: LOWER + DIGITS,
  u: BASE64_URL,
  U: UPPER + DIGITS,
};

/** Makes a token from a shape, in which `{a36}` stands for 36 characters of alphabet `a`. */
export function tokenOf(shape: string, random: Random): string {
  return shape
    .replaceAll('{uuid}', () => random.uuid())
    .replace(/\{(\w)(\d+)\}/g, (_, name: string, length: string) => random.text(ALPHABETS[name] as string, Number(length)));
}

/** For each kind, its tokens as they are issued, with spaces between them. */
export const SHAPES: Readonly<Record<string, string>> = {
  'countersign-run-token': 'csr_{u43}', 'countersign-device-key': 'csd_{u43}', 'countersign-inbox-token': 'csi_{u43}',
  'openorc-device-key': 'oqd_{h64}', jwt: 'eyJ{u33}.eyJ{u80}.{u43} eyJ{u40}..{u16}.{u90}.{u22} eyJ{u8}.{u8}.{u8}',
  'anthropic-key': 'sk-ant-api03-{u93}AA sk-ant-admin01-{u93}AA sk-ant-oat01-{u95} sk-ant-{a20}', 'openrouter-key': 'sk-or-v1-{h64}',
  'langfuse-key': 'sk-lf-{uuid}', 'openai-key': 'sk-proj-{u74}T3BlbkFJ{u73}A sk-svcacct-{u58}T3BlbkFJ{u57}A sk-{a20}T3BlbkFJ{a20} sk-{h32} sk-{a20}',
  'huggingface-token': 'hf_{c34} api_org_{c34}', 'groq-key': 'gsk_{a52}', 'xai-key': 'xai-{a80}', 'perplexity-key': 'pplx-{a48}',
  'replicate-token': 'r8_{a37}', 'fireworks-key': 'fw_{a24}', 'nvidia-key': 'nvapi-{u64}', 'langsmith-key': 'lsv2_pt_{h32}_{h10} lsv2_sk_{h32}_{h10}',
  'pinecone-key': 'pcsk_{a6}_{a63}', 'tavily-key': 'tvly-{a32} tvly-dev-{a32}', 'firecrawl-key': 'fc-{h32}', 'browserbase-key': 'bb_live_{u27}',
  'e2b-key': 'e2b_{h40}', 'elevenlabs-key': 'sk_{h48}', 'apify-token': 'apify_api_{a36}', 'bedrock-key': 'ABSK{b127}= bedrock-api-key-{b400}',
  'aws-access-key': 'AKIA{U16} ASIA{U16} ABIA{U16} AROA{U16} A3T{U17}', 'amazon-mws-token': 'amzn.mws.{uuid}', 'google-api-key': 'AIza{u35}',
  'google-oauth-secret': 'GOCSPX-{u28}', 'google-oauth-token': 'ya29.{u160} ya29.c.{u900}', 'google-refresh-token': '1//0{u99}',
  'azure-client-secret': '{a3}8Q~{u10}~{u10}.{a12}', 'azure-devops-token': '{a76}AZDO{a4}', 'alibaba-access-key': 'LTAI{a20}', 'tencent-secret-id': 'AKID{a32}',
  'digitalocean-token': 'dop_v1_{h64} doo_v1_{h64} dor_v1_{h64}', 'cloudflare-token': 'cfk_{a48} cfut_{a48} cfat_{a48}', 'cloudflare-origin-key': 'v1.0-{h24}-{h146}',
  'heroku-key': 'HRKU-{uuid} HRKU-AA{u58}', 'vercel-token': 'vcp_{a56} vci_{a20} vca_{a56} vcr_{a56} vck_{a56}', 'netlify-token': 'nfp_{a36}',
  'fly-token': 'fo1_{u43} fm2_{b600}==', 'render-key': 'rnd_{a28}', 'scalingo-token': 'tk-us-{u48}', 'openshift-token': 'sha256~{u43}',
  'tailscale-key': 'tskey-auth-{a12}CNTRL-{a33} tskey-api-{a17}-{a32}', 'defined-networking-key': 'dnkey-{U26}-{U52}', 'terraform-token': '{a14}.atlasv1.{a67}',
  'pulumi-token': 'pul-{h40}', 'infracost-key': 'ico-{a32}', 'vault-token': 'hvs.{a24} hvs.{u95} hvb.{u140} hvr.{u95}',
  'doppler-token': 'dp.pt.{a43} dp.st.dev.{a43}', '1password-token': 'ops_eyJ{a600}fQ==', '1password-secret-key': 'A3-{U6}-{U6}-{U5}-{U5}-{U5}-{U5}',
  'age-secret-key': 'AGE-SECRET-KEY-1{U58}',
  'github-token': 'ghp_{a36} gho_{a36} ghu_{a36} ghs_{a36} ghr_{a76} github_pat_{a22}_{a59} ghs_{d7}_eyJ{u33}.eyJ{u380}.{u86}',
  'gitlab-token': 'glpat-{u20} glpat-{u40}.01.{l9} gldt-{u20} glrt-{u20} glcbt-{h2}_{u20} glptt-{h40} gloas-{h64} glagent-{u50} GR1348941{u20}',
  'bitbucket-password': 'ATBB{a32}', 'atlassian-token': 'ATATT3{u177}={U8}', 'sourcegraph-token': 'sgp_{h16}_{h40}', 'circleci-token': 'CCIPAT_{a22}_{h40}',
  'buildkite-token': 'bkua_{h40}', 'sonar-token': 'squ_{h40} sqp_{h40} sqa_{h40}', 'harness-key': 'pat.{a22}.{h24}.{a20}', 'octopus-key': 'API-{U32}',
  'prefect-key': 'pnu_{a36}', 'postman-key': 'PMAK-{h24}-{h34}',
  'npm-token': 'npm_{a36}', 'pypi-token': 'pypi-AgEIcHlwaS5vcmc{u150}', 'rubygems-key': 'rubygems_{h48}', 'nuget-key': 'oy2{l43}', 'crates-token': 'cio{a32}',
  'clojars-token': 'CLOJARS_{h60}', 'docker-token': 'dckr_pat_{u27} dckr_oat_{u32}', 'artifactory-token': 'AKCp{a69} cmVmd{a59}',
  'slack-token': 'xoxb-{d12}-{d13}-{a24} xoxp-{d12}-{d12}-{d13}-{h32} xoxa-2-{a24} xoxe.xoxp-1-{a160} xoxe-1-{a140} xoxo-{d10} xoxr-{a20} xoxs-{a20} xoxc-{d12}-{h64}',
  'slack-app-token': 'xapp-1-A{U10}-{d13}-{h64}', 'slack-webhook': 'hooks.slack.com/services/T{U8}/B{U10}/{a24}',
  'discord-webhook': 'discord.com/api/webhooks/{d19}/{u68}', 'discord-token': 'MTI{a23}.{u6}.{u38}',
  'teams-webhook': 'webhook.office.com/webhookb2/{uuid}@{uuid}/IncomingWebhook/{h32}/{uuid}', 'telegram-token': '{d10}:AA{u33}',
  'matrix-token': 'syt_{a8}_{c20}_{a6}', 'twilio-key': 'SK{h32}', 'sendgrid-key': 'SG.{u22}.{u43}', 'mailgun-key': 'key-{h32}', 'mailchimp-key': '{h32}-us{d2}',
  'brevo-key': 'xkeysib-{h64}-{a16}', 'facebook-token': 'EAAC{a180}',
  'stripe-key': 'sk_live_{a99} sk_test_{a24} rk_live_{a99} rk_test_{a16} sk_org_{a60}', 'stripe-webhook-secret': 'whsec_{a32}', 'square-token': 'sq0atp-{u22} sq0csp-{u43}',
  'braintree-token': 'access_token$production${l16}${h32}', 'checkout-key': 'sk_{uuid}', 'flutterwave-key': 'FLWSECK_TEST-{h32}-X',
  'plaid-token': 'access-production-{uuid}', 'shopify-token': 'shpat_{h32} shpca_{h32} shppa_{h32} shpss_{a38}', 'shippo-token': 'shippo_live_{h40}',
  'easypost-key': 'EZAK{a54}', 'duffel-token': 'duffel_live_{u43}',
  'supabase-token': 'sbp_{h40} sb_secret_{u31}', 'planetscale-token': 'pscale_tkn_{u43} pscale_pw_{u43}', 'neon-key': 'napi_{l64}', 'aiven-password': 'AVNS_{u19}',
  'databricks-token': 'dapi{h32} dapi{h32}-2', 'airtable-token': 'pat{a14}.{h64}',
  'grafana-token': 'glc_{b120}== glsa_{a32}_{h8} eyJrIjoi{a80}==', 'sentry-token': 'sntrys_eyJ{b140}=_{b43} sntryu_{h64}', 'new-relic-key': 'NRAK-{U27}',
  'dynatrace-token': 'dt0c01.{U24}.{U64} dt0s16.{U8}.{U64}', 'axiom-token': 'xaat-{uuid}', 'launchdarkly-key': 'sdk-{uuid}', 'posthog-key': 'phx_{a47}',
  'linear-key': 'lin_api_{a40}', 'notion-token': 'ntn_{d11}{a35} secret_{a43}', 'figma-token': 'figd_{u40}', 'contentful-token': 'CFPAT-{u43}',
  'dropbox-token': 'sl.{u140} sl.u.{u1200}', 'hubspot-token': 'pat-na1-{uuid}', 'typeform-token': 'tfp_{a44}_{a14}', 'readme-key': 'rdme_{l70}',
  'frameio-token': 'fio-u-{u64}', 'adobe-secret': 'p8e-{a32}', 'maxmind-key': '{a6}_{a29}_mmk',
};
