import { cppString } from '../../base/cpp-string.ts';
import { BOUNDS } from '../../runtime/profiles/profile.ts';
import type { Caller } from './contract.ts';
import type { EngineInterface, Port } from './engine-interface.ts';
import { withReadme } from './readme.ts';
import { block, fillTemplate, MEANINGS } from './templates.ts';

export async function cppCaller(engine: EngineInterface): Promise<Caller> {
  const [major, minor] = engine.version;
  // On Windows the name holds the release, and pip's wheels have only the file with its number.
  const namesOf = (library: string) =>
    `${library} ${library}_${engine.isRtx ? `${major}_${minor}` : major} lib${library}.so.${major}`;
  const values = {
    MODEL: facts(engine),
    CORE: namesOf(engine.isRtx ? 'tensorrt_rtx' : 'nvinfer'),
    STANDARD: namesOf('nvinfer_plugin'),
  };
  const names = [
    'main.cpp',
    'engine.h',
    'model.h',
    'tensor.h',
    ...(engine.isRtx ? [] : ['plugins.h']),
    'CMakeLists.txt',
  ];
  const files = await Promise.all(names.map((name) => fillTemplate('cpp', name, engine, values)));
  return withReadme(engine, files, {
    setUp: `It needs that release's headers and libraries, and the CUDA Toolkit:\n\n\`\`\`sh\ncmake -S . -B build -DTENSORRT_ROOT=/path/to/TensorRT\ncmake --build build\n\`\`\``,
    program: 'build/run_engine',
    asLibrary: 'In your own program, include `engine.h`, and use `Engine` as `main.cpp` does.',
  });
}

function facts(engine: EngineInterface): string {
  const pair = (first: string, second: string) => `{${cppString(first)}, ${cppString(second)}}`;
  const files = (ports: readonly Port[]) =>
    block(
      '{}',
      ports.map(({ name, stem }) => pair(name, `${stem}.npy`)),
    );
  const profiles = engine.profiles.map(
    (profile) =>
      `Profile${block(
        '{}',
        profile.map(
          (range) =>
            `{${cppString(range.name)}, {${BOUNDS.map((bound) => `{${range[bound].join(', ')}}`).join(', ')}}}`,
        ),
      )}`,
  );
  const shapeTensors = engine.inputs
    .filter(({ isShapeTensor }) => isShapeTensor)
    .map(({ name }) => cppString(name));
  const padded = engine.paddedOutputs.map(
    ({ output, axis, count }) => `{${cppString(output)}, ${axis}, ${cppString(count)}}`,
  );
  const lengths = engine.lengthInputs.map(({ input, output }) => pair(input, output));
  const list = (type: string, name: string, items: readonly string[]) =>
    `inline const ${type} ${name}${block('{}', items)};`;
  return [
    `inline const std::string kNeeds = ${cppString(engine.needs)};`,
    `// ${MEANINGS.holdsCode}\ninline const bool kHoldsCode = ${engine.holdsCode};`,
    ...(engine.isRtx
      ? []
      : [
          `// ${MEANINGS.plugins}\n${list('std::vector<std::string>', 'kPlugins', engine.plugins.map(cppString))}`,
        ]),
    `// ${MEANINGS.files}\ninline const Names kInputs${files(engine.inputs)};\ninline const Names kOutputs${files(engine.outputs)};`,
    `// ${MEANINGS.profiles}\n${list('std::vector<Profile>', 'kProfiles', profiles)}`,
    `// ${MEANINGS.shapeTensors}\n${list('std::set<std::string>', 'kShapeTensors', shapeTensors)}`,
    `// ${MEANINGS.padded}\n${list('std::vector<Padded>', 'kPadded', padded)}`,
    `// ${MEANINGS.lengths}\n${list('Names', 'kLengths', lengths)}`,
  ].join('\n');
}
