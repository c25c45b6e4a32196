/** A check as one page that needs no other file, no network and no script. */
import { version } from '../../../package.json';
import { formatCount } from '../../base/counts.ts';
import { isConstantNode } from '../../model/onnx/constants.ts';
import { MAIN_SCOPE, NO_TENSOR, type NodeId, type TensorId } from '../../model/onnx/model-index.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import { formatType } from '../../model/shapes/types/inferred-type.ts';
import type { Cause, Warning } from '../check/result/contract.ts';
import { nodeStatus, tensorrtType } from '../check/result/result.ts';
import { markup, type Content, type Html } from './html.ts';
import { PAGE_STYLE } from './page-style.ts';
import {
  blockerRow,
  facts,
  headline,
  messagesOf,
  nodePath,
  opsText,
  PROFILE_COLUMNS,
  profileRows,
  uncheckedTally,
  type CheckedModel,
} from './wording.ts';

export interface ShapedModel extends CheckedModel {
  readonly shapes: Shapes;
}

type Rows = readonly (readonly Content[])[];

export function htmlReport(models: readonly ShapedModel[]): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${models.length === 1 ? models[0]!.name : formatCount(models.length, 'model')} on TensorRT</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<main>${models.map(modelArticle)}</main>
<footer>Checked with trtscope ${version}.</footer>
</body>
</html>
`.text;
}

const code = (text: string) => markup`<code>${text}</code>`;
const word = (text: string, tone = '') => markup`<span class="word ${tone}">${text}</span>`;

function table(header: readonly string[], rows: Rows): Html {
  const body = rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`);
  return markup`<table><thead><tr>${header.map((title) => markup`<th>${title}</th>`)}</tr></thead><tbody>\n${body}</tbody></table>`;
}

function tableSection(title: string, header: readonly string[], rows: Rows): Content {
  return rows.length > 0 && markup`<h2>${title}</h2><div class="card">${table(header, rows)}</div>\n`;
}

function foldedTable(title: string, header: readonly string[], rows: Rows): Content {
  return (
    rows.length > 0 &&
    markup`<details class="card"><summary>${title}</summary>${table(header, rows)}</details>\n`
  );
}

function modelArticle(checked: ShapedModel): Html {
  const { name, index, result, shapes } = checked;
  const { inputs, outputs } = index.scopes[MAIN_SCOPE]!;
  const port = (role: string) => (id: TensorId) => [
    word(role),
    code(index.tensors[id]!.name),
    code(formatType(shapes.types[id]!)),
  ];
  const shares = Object.entries(result.counts).filter(([, count]) => count > 0);
  const regions = result.subgraphs.map(({ status, nodes }, at) => [
    at + 1,
    word(status, status),
    nodes.length,
    code(nodePath(index, nodes[0]!)),
    code(nodePath(index, nodes.at(-1)!)),
  ]);
  const nodes = index.nodes.filter(({ node }) => !isConstantNode(node)).map(({ id }) => nodeRow(checked, id));
  return markup`<article>
<h1>${name}</h1>
<p class="verdict ${result.verdict}">${headline(result)}</p>
<div class="card">
<dl>${facts(checked).map(([label, text]) => markup`<dt>${label}</dt><dd>${text}</dd>`)}</dl>
<div class="bar" aria-hidden="true">${shares.map(([status, count]) => markup`<span class="${status}" style="flex:${count}"></span>`)}</div>
</div>
${result.causes.length > 0 && markup`<h2>What blocks it</h2>`}
${result.causes.map((cause) => causeCard(checked, cause))}
${result.warnings.length > 0 && markup`<h2>Warnings</h2>`}
${result.warnings.map(warningCard)}
${tableSection('Not checked', ['Why', 'Nodes'], uncheckedTally(result))}
${tableSection(
  'Sizes of the build',
  PROFILE_COLUMNS,
  profileRows(result).map(([input, ...cells]) => [code(input!), ...cells]),
)}
${tableSection('Inputs and outputs', ['Role', 'Name', 'Type'], [...inputs.map(port('Input')), ...outputs.map(port('Output'))])}
${nodes.length > 0 && markup`<h2>The graph</h2>`}
${foldedTable(formatCount(regions.length, 'subgraph'), ['Number', 'Status', 'Nodes', 'First', 'Last'], regions)}
${foldedTable(`${formatCount(nodes.length, 'node')}, without the constants`, ['Node', 'Operator', 'Status', 'Outputs', 'In TensorRT'], nodes)}
</article>`;
}

function nodeRow({ index, result, shapes }: ShapedModel, id: NodeId): Content[] {
  const { node, outputs } = index.nodes[id]!;
  const status = nodeStatus(result, id);
  const lines = (text: (tensor: TensorId) => string) =>
    outputs.filter((tensor) => tensor !== NO_TENSOR).map((tensor) => markup`${code(text(tensor))}<br>`);
  const reported = (tensor: TensorId) => {
    const type = tensorrtType(result, tensor);
    return type ? formatType(type) : '';
  };
  return [
    code(nodePath(index, id)),
    word(node.op),
    word(status, status),
    lines((tensor) => formatType(shapes.types[tensor]!)),
    lines(reported),
  ];
}

function causeCard({ index, result }: CheckedModel, cause: Cause): Html {
  const rows = cause.blockers.map((at) => blockerRow(index, result.blockers[at]!, cause));
  const columns = rows.some(([, , detail]) => detail) ? 3 : 2;
  const where = table(
    ['Where', 'Operator', 'Detail'].slice(0, columns),
    rows.map(([name, op, detail]) => [code(name), word(op), detail].slice(0, columns)),
  );
  const messages = messagesOf(result, cause);
  return markup`<section class="card cause">
<h3>${cause.title}</h3>
<div class="muted">${[opsText(cause), `${cause.stage} stage`].filter(Boolean).join(' · ')} · ${code(cause.rule)}</div>
<p>${cause.explanation}</p>
<p><strong>What to do:</strong> ${cause.advice}</p>
<details><summary>${formatCount(rows.length, 'blocker')}</summary>${where}
${messages.length > 0 && markup`<p class="muted">TensorRT says:</p><pre>${messages.join('\n')}</pre>`}</details>
</section>\n`;
}

function warningCard({ title, explanation, advice }: Warning): Html {
  return markup`<section class="card warning"><h3>${title}</h3><p>${explanation}</p><p>${advice}</p></section>\n`;
}
