/** Why pip could not find or fetch a package. Only its verbose output tells a refusing index from an empty one. */
import { managedRoot } from './search-places.ts';

function causeOf(output: string, fetchFault: string): string {
  if (/No space left/i.test(output)) return `The disk that holds ${managedRoot()} is full.`;
  if (/HTTP error \d+ while getting/.test(output))
    return 'The package index lists it, and refused the download.';
  if (/\b40[137] Client Error/.test(fetchFault))
    return "The package index refused the request. Check the address and the credentials in pip's settings.";
  if (/\b5\d\d (Server Error|error responses)/.test(fetchFault))
    return 'The package index has a fault. Try again later.';
  if (/\b404 Client Error/.test(fetchFault))
    return 'The package index does not have it. If pip uses a mirror, ask for the package to be added there.';
  if (fetchFault || /Retrying|Failed to fetch|timed out|Connection broken/i.test(output))
    return 'The package index cannot be reached. Check the network and the proxy.';
  if (/none of the wheel's tags/.test(output) && !/Found link/.test(output))
    return `The package index has no build of it for this system (${process.platform} on ${process.arch}).`;
  return '';
}

/** A sentence on the cause, where the output shows one, and then pip's own words. */
export function describePipFailure(output: string): string {
  const faults = Array.from(
    output.matchAll(/^\s*Could not fetch URL (.+) - skipping$/gm),
    ([, fault]) => fault!,
  );
  // Of several indexes, most do not have the package. That matters only when none has it.
  const isListed = /Found link|none of the wheel's tags/.test(output);
  const fetchFault =
    faults.find((fault) => !/\b404 Client/.test(fault)) ?? (isListed ? '' : (faults[0] ?? ''));
  const said =
    fetchFault || (/^\s*(?:ERROR|error): (.+)$/m.exec(output)?.[1] ?? output.trim().split('\n').at(-1));
  return `${causeOf(output, fetchFault)} pip said: ${said}`.trim();
}
