import { writeFileSync } from 'node:fs';
import { toFailure } from '../../app/base/errors.ts';
import { describeFileError } from '../../app/base/files/file-error.ts';
import { statOf } from '../../app/base/files/file-identity.ts';
import { ExitCode } from './exit-code.ts';
import { printError } from './terminal.ts';

/** A result that did not reach its reader is a failure, whatever the verdict. */
export function guardStreams(): void {
  let hasFailed = false;
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // `trtscope check … | head` closes the pipe early, which is no error.
    if (error.code === 'EPIPE' || hasFailed) return;
    hasFailed = true;
    printError([toFailure(describeFileError(error, 'write', 'the standard output')).message]);
    process.on('exit', () => (process.exitCode = ExitCode.usage));
  });
  // With a full disk or a closed terminal there, nothing is left to tell.
  process.stderr.on('error', () => {});

  if (!statOf(1)?.isFile()) return;
  // Node's own stream writes once and ignores the count, so a disk that fills up would cut the result off unnoticed.
  process.stdout._write = (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(1, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}
