/** TensorRT's Python packages, when they cannot be imported. */
import { OUR_FIELD, type LogRule } from './log-rule.ts';

const missingPackage: LogRule = {
  patterns: [/No module named '?(?<name>tensorrt(?<rtx>_rtx)?(?<part>_bindings|_libs|\.\w+)?)\b(?![\w.])/],
  explain({ found: { name, rtx, part } }) {
    const install = `python -m pip install ${rtx ? 'tensorrt-rtx' : 'tensorrt'}`;
    if (part) {
      return {
        rule: 'python-package-missing',
        title: `Python cannot find ${name}`,
        explanation: `TensorRT's Python package is installed, but its part ${name} is missing or was made for another version of Python.`,
        advice: `Uninstall every package whose name begins with tensorrt. Then run "${install}" with the Python that runs your program.`,
      };
    }
    return {
      rule: 'python-package-missing',
      title: `Python cannot find ${name}`,
      explanation: `The Python that runs this program has no package ${name}. TensorRT's libraries alone do not bring it, and each virtual environment needs its own copy.`,
      advice:
        `Run "${install}" with that Python. ${rtx ? '' : 'On a Jetson, use the package that JetPack installs, and create the environment with --system-site-packages. TensorRT-RTX is imported as tensorrt_rtx.'}`.trim(),
    };
  },
};

const missingDll: LogRule = {
  patterns: [/DLL load failed(?: while importing (?<name>\w+))?/],
  explain({ found: { name }, nearby }) {
    // A traceback names the package above the error, and other packages fail in the same words.
    if (!OUR_FIELD.test(nearby)) return null;
    return {
      rule: 'library-not-found',
      title: `A DLL that ${name ?? 'a Python module'} needs did not load`,
      explanation:
        'Python found the module, but Windows could not load a DLL that the module needs. That DLL is missing, or is of another version. The message does not name it.',
      advice:
        'Run "dumpbin /dependents" on the module\'s .pyd file to list its DLLs. Before the import, call os.add_dll_directory on the DLL folders of TensorRT and CUDA, since Python 3.8 and later do not search the PATH for them. The Python package and the DLLs must be of one release.',
    };
  },
};

export const PYTHON_RULES: readonly LogRule[] = [missingPackage, missingDll];
