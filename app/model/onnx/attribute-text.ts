import { formatCount, formatNumber } from '../../base/counts.ts';
import { dataTypeFromCode } from './data-type.ts';
import type { Attribute, Tensor } from './model.ts';
import { numberText, smallValueText, typeText } from './value-text.ts';

const MOST_ITEMS = 64;

/** Integer attributes that hold an element type's code. */
const DATA_TYPE_ATTRIBUTES = new Set([
  'to',
  'dtype',
  'output_dtype',
  'output_datatype',
  'stash_type',
  'softmax_precision',
]);

const utf8 = new TextDecoder();

export function attributeText({ name, type, value }: Attribute): string {
  const float = (item: number) => numberText(item, 'float32');
  switch (type) {
    case 'float':
      return float(value);
    case 'int':
      return DATA_TYPE_ATTRIBUTES.has(name) && value > 0n
        ? `${dataTypeFromCode(Number(value))} (${value})`
        : `${value}`;
    case 'string':
      return utf8.decode(value);
    case 'tensor':
      return tensorText(value);
    case 'graph':
      return formatCount(value.nodes.length, 'node');
    case 'sparseTensor':
      return `sparse ${value.values.dtype}[${value.dims.join(', ')}]`;
    case 'type':
      return typeText(value);
    case 'floats':
      return listText(value, float);
    case 'ints':
      return listText(value, String);
    case 'strings':
      return listText(value, (bytes) => JSON.stringify(utf8.decode(bytes)));
    case 'tensors':
      return listText(value, tensorText);
    case 'types':
      return listText(value, typeText);
    case 'graphs':
    case 'sparseTensors':
      return `a list of ${value.length}`;
    case 'reference':
      return `the caller's "${value}"`;
    case 'unknown':
      return 'no value that trtscope can read';
  }
}

export function tensorText(tensor: Tensor): string {
  const type = `${tensor.dtype}[${tensor.dims.join(', ')}]`;
  const value = smallValueText(tensor, MOST_ITEMS);
  return value === undefined ? type : `${value} (${tensor.dims.length ? type : tensor.dtype})`;
}

function listText<T>(items: readonly T[], text: (item: T) => string): string {
  const shown = items.slice(0, MOST_ITEMS).map((item) => text(item));
  if (items.length > MOST_ITEMS) shown.push(`… ${formatNumber(items.length)} in all`);
  return `[${shown.join(', ')}]`;
}
