/** TensorRT's messages, without what says nothing about the model. */
import type { LogLine } from '../../runtime/tensorrt/library/log.ts';
import { replaceKeys } from './node-keys.ts';
import type { Facts } from './rules/facts.ts';

/** Appended to unrelated errors on a machine with no GPU. */
const NO_DRIVER =
  /cudaError 35\b|CUDA driver version is insufficient|CUDA initialization failure|no CUDA-capable device|Cuda Runtime \(In catchCudaError at \S+\)/i;
const SOURCE_PLACE = / ?In (?:[\w~:]+|operator\(\)) at \S+:\d+/g;
const SOURCE_PREFIX = /^(?:\d+: )?\[[\w.]+::.+?::\d+\] /;

export function cleanMessage(text: string): string {
  const lines = text
    .split('\n')
    .filter((line) => !NO_DRIVER.test(line))
    .map((line) => line.replace(SOURCE_PLACE, '').replace(SOURCE_PREFIX, '').replace(/ +\)$/, ')').trim());
  return [...new Set(lines)].filter(Boolean).join('\n');
}

/** With the model's own node names. Null for advice on an input or an output that only a trial has. */
export function forUsersLog(facts: Facts, message: string): string | null {
  const [, port, name] = /Make sure (input|output) (.+) has Int64 binding/.exec(message) ?? [];
  const { graph } = facts.working.original.model;
  if (port && !graph[port === 'input' ? 'inputs' : 'outputs'].some((own) => own.name === name)) return null;
  return replaceKeys(message, (id) => facts.nodeName(id));
}

export function errorText(log: readonly LogLine[]): string {
  const errors = log.filter(({ severity }) => severity === 'error' || severity === 'internal-error');
  const messages = errors.map(({ message }) => message);
  // The builder says again whatever its preliminary check has said.
  const ofBuild = messages.filter((message) => !message.includes('isNetworkSupported'));
  return (cleanMessage(ofBuild.join('\n')) ? ofBuild : messages).join('\n');
}

export function complainsOfNoGpu(log: readonly LogLine[]): boolean {
  return log.some(({ message }) => NO_DRIVER.test(message));
}

/** Equal for two messages that differ only in names and numbers, as one fault does in two cuts of a model. */
export function fingerprint(message: string): string {
  const [first = ''] = cleanMessage(message).split('\n');
  return first
    .replace(/\{?ForeignNode\[.*\]\}?/, '')
    .replace(/\S*\d\S*/g, '')
    .replace(/\W+/g, ' ')
    .slice(0, 120);
}
