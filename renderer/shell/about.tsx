import { Dialog } from '../components/dialog.tsx';
import { Properties } from '../components/layout.tsx';
import { useSession } from '../stores/session.ts';

export function About({ onClose }: { readonly onClose: () => void }) {
  const info = useSession((session) => session.info);
  return (
    <Dialog title="About trtscope" width={440} onClose={onClose}>
      <p>Shows what NVIDIA TensorRT accepts and refuses in an ONNX model, and exports an engine.</p>
      <Properties
        rows={[
          ['Version', info?.version],
          ['Platform', info?.platform],
          ['Licence', 'Apache-2.0'],
        ]}
      />
      <p className="muted">
        TensorRT is a product of NVIDIA, under its own licence. trtscope is not affiliated with NVIDIA.
      </p>
    </Dialog>
  );
}
