import { Hammer } from 'lucide-react';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Stack } from '../../components/layout.tsx';
import { useCall } from '../../host/use-call.ts';
import { isRunning, onJobEnd, startJob, useJob } from '../../stores/jobs.ts';
import { showError, toast } from '../../stores/toasts.ts';
import { baseName } from '../../text/paths.ts';
import { useCustomOps, usePluginHost } from './store.ts';

export function announceRoiPlugins(): void {
  onJobEnd('customOps.addRoiPlugins', ({ result: library }) => {
    if (!library) return;
    const copy = () => void navigator.clipboard.writeText(library).catch(showError);
    toast('success', `Loaded ${baseName(library)}. An engine built with it needs it to run.`, {
      label: 'Copy its path',
      run: copy,
    });
  });
}

export function useHasRoiPlugins(): boolean {
  return useCustomOps(({ libraries }) => libraries.some((path) => baseName(path).includes('trtscope_roi.')));
}

/** The shipped RoIAlign and RoIPool plugins: a button where they can be compiled, and otherwise the reason why not. */
export function RoiOffer({ title }: { readonly title: string }) {
  const { installation, takesPlugins } = usePluginHost();
  const nvcc = useCall('customOps.nvcc', takesPlugins ? {} : null);
  const job = useJob('customOps.addRoiPlugins');

  if (!takesPlugins) {
    return (
      <Callout title={title}>
        They need TensorRT 10 or 11{installation && `: ${releaseName(installation)} takes no plugins`}.
      </Callout>
    );
  }
  const found = nvcc.value?.path;
  const compile = () => startJob('customOps.addRoiPlugins', {}, 'Compiling the plugins');
  const actions = found && !isRunning(job) && (
    <Button size="small" icon={Hammer} onClick={compile}>
      Compile and load
    </Button>
  );
  return (
    <Stack>
      <Callout tone="info" title={title} actions={actions}>
        {nvcc.value && !found
          ? 'Compiling them needs nvcc, which was not found. Install the CUDA Toolkit, and put it on PATH or set CUDA_HOME.'
          : 'CUDA kernels for FP32 and FP16, compiled here with nvcc. Your model file is not changed.'}
      </Callout>
      <JobView job={job} />
    </Stack>
  );
}
