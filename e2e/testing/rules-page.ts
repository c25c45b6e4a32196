/** The text of docs/rules.md, from the catalogue. A test keeps the two equal. */
import { RULES } from '../../app/tasks/check/rules/catalogue.ts';
import { fileRules } from '../../app/tasks/check/rules/files.ts';
import { cycleRule } from '../../app/tasks/check/rules/graph.ts';
import type { RuleText } from '../../app/tasks/check/rules/rule.ts';
import { warningRules } from '../../app/tasks/check/warnings.ts';

const INTRODUCTION = `# Rules

Every blocker and warning of [a check](checking.md) has a rule. Its name is stable, so scripts can match on it
([the report](report.md)). A blocker's own explanation names the offending value, and its advice may be more specific
than the rule's. A rule marked † means that the model breaks ONNX's own rules.

Only TensorRT decides what is a blocker. A rule explains a refusal; it never causes one.

This page is made from \`app/tasks/check/rules\`. After a change there, run \`npx vitest run app/tasks/check/rules --update\`.`;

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
