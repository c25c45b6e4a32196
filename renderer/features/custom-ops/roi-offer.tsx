import { Hammer } from 'lucide-react';
import { create } from 'zustand';
import { toFailure } from '../../../app/base/errors.ts';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { Stack } from '../../components/layout.tsx';
import { call, isSuperseded } from '../../host/client.ts';
import { useCall } from '../../host/use-call.ts';
import { showError, toast } from '../../stores/toasts.ts';
import { baseName } from '../../text/paths.ts';
import { useCustomOps, usePluginHost } from './store.ts';

/** Compiling takes a while, and goes on when the offer leaves the screen. */
const useCompilation = create<{ compiling: AbortController | null; failure: string | null }>(() => ({
  compiling: null,
  failure: null,
}));

async function compile(): Promise<void> {
  const compiling = new AbortController();
  useCompilation.setState({ compiling, failure: null });
  try {
    const library = await call('customOps.addRoiPlugins', {}, compiling.signal);
    const copy = () => void navigator.clipboard.writeText(library).catch(showError);
    toast('success', `Loaded ${baseName(library)}. An engine built with it needs it to run.`, {
      label: 'Copy its path',
      run: copy,
    });
  } catch (error) {
    if (!isSuperseded(error)) useCompilation.setState({ failure: toFailure(error).message });
  }
  useCompilation.setState({ compiling: null });
}

export function useHasRoiPlugins(): boolean {
  return useCustomOps(({ libraries }) => libraries.some((path) => baseName(path).includes('trtscope_roi.')));
}

/** The shipped RoIAlign and RoIPool plugins: a button where they can be compiled, and otherwise the reason why not. */
export function RoiOffer({ title }: { readonly title: string }) {
  const { installation, takesPlugins } = usePluginHost();
  const nvcc = useCall('customOps.nvcc', takesPlugins ? {} : null);
  const { compiling, failure } = useCompilation();

  if (!takesPlugins) {
    return (
      <Callout title={title}>
        They need TensorRT 10 or 11{installation && `: ${releaseName(installation)} takes no plugins`}.
      </Callout>
    );
  }
  const found = nvcc.value?.path;
  const actions = found && (
    <>
      <Button size="small" icon={Hammer} busy={compiling !== null} onClick={compile}>
        {compiling ? 'Compiling' : 'Compile and load'}
      </Button>
      {compiling && (
        <Button size="small" variant="ghost" onClick={() => compiling.abort()}>
          Cancel
        </Button>
      )}
    </>
  );
  return (
    <Stack>
      <Callout tone={failure ? 'error' : 'info'} title={title} actions={actions}>
        {failure?.split('\n')[0] ??
          (nvcc.value && !found
            ? 'Compiling them needs nvcc, which was not found. Install the CUDA Toolkit, and put it on PATH or set CUDA_HOME.'
            : 'CUDA kernels for FP32 and FP16, compiled here with nvcc. Your model file is not changed.')}
      </Callout>
      {failure?.includes('\n') && (
        <CodeBlock label="the compiler's output">{failure.slice(failure.indexOf('\n') + 1)}</CodeBlock>
      )}
    </Stack>
  );
}
