import { Html } from './html.ts';

/** The page must stand alone, so it has its own few rules and uses the reader's fonts. */
export const PAGE_STYLE = new Html(`
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --line: #e2e5ea; --text: #1b1f27; --muted: #5a6272;
  --good: #12733f; --bad: #c0262d; --open: #8a5700; }
@media (prefers-color-scheme: dark) {
  :root { --page: #111318; --card: #191c22; --line: #2a2e37; --text: #e4e7ed; --muted: #9ba3b2;
    --good: #56cc8e; --bad: #ff8785; --open: #e6b552; }
}
* { box-sizing: border-box; }
body { max-width: 980px; margin: 0 auto; padding: 16px 20px 48px; background: var(--page); color: var(--text);
  font: 14px/1.55 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 28px 0 2px; font-size: 24px; letter-spacing: -0.01em; }
h2 { margin: 28px 0 10px; font-size: 16px; }
h3 { margin: 0; font-size: 15px; }
p { margin: 8px 0; }
code, pre { font: 12.5px/1.5 ui-monospace, monospace; }
pre { margin: 8px 0; padding: 8px 12px; border-radius: 6px; background: var(--page); white-space: pre-wrap; }
.card { margin: 10px 0; padding: 14px 18px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.cause { border-left: 3px solid var(--bad); }
.warning { border-left: 3px solid var(--open); }
.verdict { margin: 0 0 14px; font-size: 16px; font-weight: 600; }
.muted, dt, th, footer { color: var(--muted); }
.parses, .builds, .supported { color: var(--good); }
.blocked, .unsupported { color: var(--bad); }
.unchecked { color: var(--open); }
.bar { display: flex; gap: 2px; height: 8px; margin-top: 12px; }
.bar > * { min-width: 4px; border-radius: 2px; background: currentColor; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 24px; margin: 0; }
dd { margin: 0; }
summary { cursor: pointer; font-weight: 500; }
table { width: 100%; border-collapse: collapse; font-size: 13px; }
details > table { margin-top: 8px; }
th { font-weight: 500; white-space: nowrap; }
th, td { padding: 5px 16px 5px 0; text-align: left; vertical-align: baseline; }
td { border-top: 1px solid var(--line); }
.word { white-space: nowrap; }
footer { margin-top: 32px; font-size: 12px; }
`);
