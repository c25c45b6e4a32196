import { BASELINE_DROP, DASH, GLYPH_LINE, type Pen, type RoundedBox, type TextStyle } from './pen.ts';

const ANCHORS = { start: 'start', center: 'middle', end: 'end' };

/** Names come from the model. XML cannot hold control characters or half a surrogate pair, even escaped. */
function escapeXml(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const round = (value: number) => Math.round(value * 100) / 100;

export class SvgPen implements Pen {
  private readonly elements: string[] = [];
  private path = '';
  private alpha = 1;

  opacity(value: number): void {
    this.alpha = value;
  }

  moveTo(x: number, y: number): void {
    this.path += `M${round(x)} ${round(y)}`;
  }

  lineTo(x: number, y: number): void {
    this.path += `L${round(x)} ${round(y)}`;
  }

  curveTo(...points: [number, number, number, number, number, number]): void {
    this.path += `C${points.map(round).join(' ')}`;
  }

  stroke(color: string, width: number, dashed = false): void {
    this.endPath({ stroke: color, 'stroke-width': width, ...(dashed && { 'stroke-dasharray': DASH }) });
  }

  fill(color: string): void {
    this.endPath({ fill: color });
  }

  box(x: number, y: number, width: number, height: number, rx: number, color: string): void {
    this.add('rect', { x, y, width, height, rx, fill: color });
  }

  outline(...[x, y, width, height, rx, color, line]: [...RoundedBox, number]): void {
    this.add('rect', { x, y, width, height, rx, stroke: color, 'stroke-width': line });
  }

  text(text: string, x: number, y: number, { size, weight, color, align }: TextStyle): void {
    const font = { 'font-size': size, 'font-weight': weight, 'text-anchor': ANCHORS[align] };
    this.add('text', { x, y: y + size * BASELINE_DROP, fill: color, ...font }, text);
  }

  glyph(data: string, x: number, y: number, scale: number, color: string): void {
    const transform = `translate(${round(x)} ${round(y)}) scale(${round(scale)})`;
    this.add('path', {
      d: data,
      transform,
      stroke: color,
      'stroke-width': GLYPH_LINE,
      'stroke-linecap': 'round',
    });
  }

  toDocument(width: number, height: number, background: string): string {
    const size = `width="${Math.ceil(width)}" height="${Math.ceil(height)}"`;
    return [
      `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${Math.ceil(width)} ${Math.ceil(height)}"`,
      ` fill="none" font-family="Inter, Helvetica, Arial, sans-serif">`,
      `<rect ${size} fill="${escapeXml(background)}"/>`,
      this.elements.join('\n'),
      '</svg>\n',
    ].join('\n');
  }

  private endPath(attributes: Record<string, string | number>): void {
    if (this.path) this.add('path', { d: this.path, ...attributes });
    this.path = '';
  }

  private add(tag: string, attributes: Record<string, string | number>, text = ''): void {
    const written = Object.entries(this.alpha < 1 ? { ...attributes, opacity: this.alpha } : attributes)
      .map(([name, value]) => `${name}="${typeof value === 'number' ? round(value) : escapeXml(value)}"`)
      .join(' ');
    this.elements.push(text ? `<${tag} ${written}>${escapeXml(text)}</${tag}>` : `<${tag} ${written}/>`);
  }
}
