import { confirm } from '../components/dialog.tsx';
import { failuresShown, forgetJob, onJobEnd, startJob } from '../stores/jobs.ts';

/** A file dialog asks only about the name that was typed. Whether a model needs more files shows when it is saved. */
export function askAboutCompanions(): void {
  onJobEnd(['fix.save', 'extract.save', 'extract.saveRepro'], async (job) => {
    if (job.failure?.code !== 'would-replace-companion' || job.isOrphan) return;
    failuresShown.add(job.id);
    forgetJob(job);
    const question = { title: 'Replace a file beside the model?', message: job.failure.message };
    if (await confirm({ ...question, action: 'Replace', danger: true }))
      await startJob(job.name as 'fix.save', { ...job.params, replace: true }, job.title);
  });
}
