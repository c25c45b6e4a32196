import { BOUNDS } from '../../runtime/profiles/profile.ts';
import type { Caller } from './contract.ts';
import type { EngineInterface, Port } from './engine-interface.ts';
import { withReadme } from './readme.ts';
import { block, fillTemplate, MEANINGS } from './templates.ts';

export async function pythonCaller(engine: EngineInterface): Promise<Caller> {
  const file = await fillTemplate('python', 'run_engine.py', engine, { MODEL: facts(engine) });
  const wheel = `${engine.isRtx ? 'tensorrt-rtx' : 'tensorrt'}==${engine.version.slice(0, 3).join('.')}.*`;
  return withReadme(engine, [file], {
    setUp: `It needs that release's Python package${engine.isRtx ? '' : '. On a Jetson that comes with JetPack, so leave it out here'}:\n\n\`\`\`sh\npip install numpy cuda-bindings "${wheel}"\n\`\`\``,
    program: 'python run_engine.py',
    asLibrary:
      'In your own program, import `Engine` from `run_engine`. Make one with the path of the engine, and call it with a dictionary of NumPy arrays.',
  });
}

function facts(engine: EngineInterface): string {
  const files = (ports: readonly Port[]) =>
    block(
      '{}',
      ports.map(({ name, stem }) => `${quoted(name)}: "${stem}.npy"`),
    );
  const profiles = engine.profiles.map((profile) =>
    block(
      '{}',
      profile.map(
        (range) =>
          `${quoted(range.name)}: (${BOUNDS.map((bound) => `[${range[bound].join(', ')}]`).join(', ')})`,
      ),
    ),
  );
  const shapeTensors = engine.inputs
    .filter(({ isShapeTensor }) => isShapeTensor)
    .map(({ name }) => quoted(name));
  const padded = engine.paddedOutputs.map(
    ({ output, axis, count }) => `(${quoted(output)}, ${axis}, ${quoted(count)})`,
  );
  const lengths = engine.lengthInputs.map(({ input, output }) => `${quoted(input)}: ${quoted(output)}`);
  return [
    `import ${engine.isRtx ? 'tensorrt_rtx' : 'tensorrt'} as trt\n`,
    `NEEDS = ${quoted(engine.needs)}`,
    `# ${MEANINGS.holdsCode}\nHOLDS_CODE = ${engine.holdsCode ? 'True' : 'False'}`,
    ...(engine.isRtx ? [] : [`# ${MEANINGS.plugins}\nPLUGINS = ${block('[]', engine.plugins.map(quoted))}`]),
    `# ${MEANINGS.files}\nINPUTS = ${files(engine.inputs)}\nOUTPUTS = ${files(engine.outputs)}`,
    `# ${MEANINGS.profiles}\nPROFILES = ${block('[]', profiles)}`,
    `# ${MEANINGS.shapeTensors}\nSHAPE_TENSORS = ${block('[]', shapeTensors)}`,
    `# ${MEANINGS.padded}\nPADDED = ${block('[]', padded)}`,
    `# ${MEANINGS.lengths}\nLENGTHS = ${block('{}', lengths)}`,
  ].join('\n');
}

/** Only harmless ASCII stays as it is. */
function quoted(text: string): string {
  const escaped = text.replace(/[^\w .,:/()+-]/gu, (character) => {
    const code = character.codePointAt(0)!;
    const [letter, digits] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${letter}${code.toString(16).padStart(digits, '0')}`;
  });
  return `"${escaped}"`;
}
