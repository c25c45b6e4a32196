import { Download } from 'lucide-react';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { Banner } from '../../components/callout.tsx';
import { useTensorRT } from './store.ts';

/** The app is a viewer until a TensorRT works, and this says so, with the ways out. */
export function MissingBanner() {
  const { toolchain, fault } = useTensorRT();
  if (!toolchain || (toolchain.installation && !fault)) return null;
  const offersRtx = toolchain.installation?.product !== 'tensorrt-rtx';
  const actions = (
    <>
      {offersRtx && (
        <Button size="small" icon={Download} onClick={() => runCommand('tensorrt.install')}>
          Install TensorRT-RTX…
        </Button>
      )}
      <Button size="small" onClick={() => runCommand(fault ? 'tensorrt.doctor' : 'tensorrt.addFolder')}>
        {fault ? 'Open the doctor' : 'Choose a folder…'}
      </Button>
    </>
  );
  return (
    <Banner tone="warning" actions={actions}>
      {fault?.replace(/ Run "trtscope doctor"\.| \("trtscope install"\)|(\n| TensorRT said: )[^]*/g, '') ??
        'No TensorRT was found, so models can be viewed but not checked. TensorRT-RTX needs no GPU.'}
    </Banner>
  );
}
