/** The text of docs/rules.md, from the catalogue. A test keeps the two equal. */
import { RULES } from '../../app/tasks/check/rules/catalogue.ts';
import { fileRules } from '../../app/tasks/check/rules/files.ts';
import { cycleRule } from '../../app/tasks/check/rules/graph.ts';
import type { RuleText } from '../../app/tasks/check/rules/rule.ts';
import { warningRules } from '../../app/tasks/check/warnings.ts';

const INTRODUCTION = `<!-- This page is generated from app/tasks/check/rules. Renew it with: npx vitest run app/tasks/check/rules --update -->

# Rules

Every blocker and warning of [a check](checking.md) has a rule. A rule explains why TensorRT refused something. Its name
is stable, so scripts can match on it in [the report](report.md). The text of a blocker is often more specific than the
text here. A rule marked † means that the model is not valid ONNX.`;

function section(title: string, rules: readonly RuleText[]): string {
  const entries = rules
    .toSorted((a, b) => a.id.localeCompare(b.id, 'en'))
    .map(({ id, title: name, summary, advice, modelIsWrong }) => {
      const asCode = (text: string) =>
        text.replace(
          /"((?:trtscope|git) [^"]+)"|(--\w[\w-]*|[\w.]+\([^)]*\)|x\[[^\]]*\]|x - Floor.*? y)/g,
          '`$1$2`',
        );
      return `### \`${id}\`${modelIsWrong ? ' †' : ''}\n\n**${name}.** ${asCode(summary)}\n\n${asCode(advice)}`;
    });
  return [`## ${title}`, ...entries].join('\n\n');
}

export const ALL_RULES: readonly RuleText[] = [...fileRules, cycleRule, ...RULES, ...warningRules];

export function rulesPage(): string {
  const ofStage = (stage?: string) => RULES.filter((rule) => rule.stage === stage);
  const sections = [
    section('Faults of the files', fileRules),
    section('Refused by the parser', [cycleRule, ...ofStage('parse')]),
    section('Refused by the builder', ofStage('build')),
    section('Refused by either', ofStage()),
    section('Warnings', warningRules),
  ];
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}
