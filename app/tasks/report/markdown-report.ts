/** A check as Markdown, short enough for a comment on a pull request. */
import { version } from '../../../package.json';
import { formatCount } from '../../base/counts.ts';
import type { Cause } from '../check/result/contract.ts';
import { blocks, code, codeBlock, prose, table } from './markdown-text.ts';
import {
  blockerRow,
  facts,
  headline,
  messagesOf,
  opsText,
  PROFILE_COLUMNS,
  profileRows,
  uncheckedTally,
  type CheckedModel,
} from './wording.ts';

const MOST_CAUSES = 12;
const MOST_ROWS = 8;
const MOST_MESSAGE_LENGTH = 600;

export function markdownReport(models: readonly CheckedModel[]): string {
  return `${blocks(...models.map(modelSection), `<sub>Checked with trtscope ${version}.</sub>`)}\n`;
}

function rest(count: number, noun: string): string | false {
  return count > 0 && `And ${formatCount(count, `more ${noun}`)}.`;
}

function modelSection(checked: CheckedModel): string {
  const { name, result } = checked;
  const unchecked = uncheckedTally(result);
  const profile = profileRows(result);
  return blocks(
    `## ${code(name)}: ${headline(result)}`,
    facts(checked)
      .map(([label, text]) => `- **${label}:** ${prose(text)}`)
      .join('\n'),
    ...result.causes.slice(0, MOST_CAUSES).map((cause, at) => causeSection(checked, cause, at + 1)),
    rest(result.causes.length - MOST_CAUSES, 'cause'),
    result.warnings.length > 0 && '### Warnings',
    result.warnings
      .slice(0, MOST_CAUSES)
      .map(
        ({ title, explanation, advice }) => `- **${prose(title)}.** ${prose(explanation)} ${prose(advice)}`,
      )
      .join('\n'),
    rest(result.warnings.length - MOST_CAUSES, 'warning'),
    unchecked.length > 0 && '### Not checked',
    unchecked
      .slice(0, MOST_ROWS)
      .map(([reason, count]) => `- ${formatCount(count, 'node')}: ${prose(reason)}`)
      .join('\n'),
    rest(unchecked.length - MOST_ROWS, 'reason'),
    profile.length > 0 && '### Sizes of the build',
    profile.length > 0 &&
      table(
        PROFILE_COLUMNS,
        profile.slice(0, MOST_ROWS).map(([input, ...cells]) => [code(input!), ...cells]),
      ),
    rest(profile.length - MOST_ROWS, 'input'),
  );
}

function causeSection({ index, result }: CheckedModel, cause: Cause, number: number): string {
  const rows = cause.blockers.slice(0, MOST_ROWS).map((at) => blockerRow(index, result.blockers[at]!, cause));
  const columns = rows.some(([, , detail]) => detail) ? 3 : 2;
  const messages = messagesOf(result, cause).map((message) => message.slice(0, MOST_MESSAGE_LENGTH));
  return blocks(
    `### ${number}. ${prose(cause.title)}`,
    [prose(opsText(cause)), `${cause.stage} stage`, code(cause.rule)].filter(Boolean).join(' · '),
    prose(cause.explanation),
    `**What to do:** ${prose(cause.advice)}`,
    `<details><summary>${formatCount(cause.blockers.length, 'blocker')}</summary>`,
    table(
      ['Where', 'Operator', 'Detail'].slice(0, columns),
      rows.map(([name, op, detail]) => [code(name), prose(op), prose(detail)].slice(0, columns)),
    ),
    rest(cause.blockers.length - MOST_ROWS, 'blocker'),
    messages.length > 0 && `TensorRT says:\n\n${codeBlock(messages.join('\n'))}`,
    '</details>',
  );
}
