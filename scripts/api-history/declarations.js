// Lists what a TensorRT header declares. It reads only as much of C++ as these headers use.

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|^[ \t]*#(?:.*\\\r?\n)*.*|"(?:\\.|[^"\\])*"|\w+|::|\S/gm;
const isName = (token) =>
  /^[A-Za-z_]\w*$/.test(token ?? '') && !/^(TRT_|TENSORRTAPI|operator$|noexcept$|static_assert$)/.test(token);

/** The name that one statement declares, given its tokens up to its `;`, `,` or `{`. */
function declaredName(tokens, inEnum) {
  if (inEnum) return tokens[0];
  if (tokens[0] === 'using') return tokens[2] === '=' ? tokens[1] : undefined;
  // A forward declaration makes nothing usable.
  if (/^(class|struct|enum|friend|template)$/.test(tokens[0])) return undefined;
  const end = tokens.findIndex((token) => '(=['.includes(token));
  const before = end < 0 ? tokens : tokens.slice(0, end);
  return before.includes('~') || before.includes('operator') ? undefined : before.at(-1);
}

function typeHead(tokens) {
  const keyword = tokens.findIndex((token) => /^(class|struct|enum)$/.test(token));
  if (keyword < 0 || tokens.includes('(') || tokens.includes('template')) return null;
  const [name, ...rest] = tokens
    .slice(keyword)
    .filter((token) => isName(token) && !/^(class|struct|enum|final)$/.test(token));
  const isEnum = tokens[keyword] === 'enum';
  const bases = rest.filter((token) => /^[A-Z]/.test(token));
  return { name, isEnum, bases: isEnum ? [] : bases };
}

/**
 * Each is `{ owner, name, bases, successor }`. `owner` is a class or an enumeration, or '' for the namespace.
 * `bases` are a type's bases, or what an alias stands for. `successor` is the name in a deprecation note.
 */
export function listDeclarations(source) {
  const declarations = [];
  const scopes = [{ owner: '' }];
  let [statement, comment, parentheses] = [[], '', 0];
  const declare = (name, bases = []) => {
    const successor = /\\deprecated[^]*?Superseded by\s+([\w:]*[a-z][A-Z][\w:]*|k[A-Z\d_]+)/.exec(
      comment,
    )?.[1];
    if (isName(name)) declarations.push({ owner: scopes.at(-1).owner, name, bases, successor });
  };

  for (const [token] of source.matchAll(TOKEN)) {
    const scope = scopes.at(-1);
    if (/^(\/[/*]|\s*#)/.test(token)) {
      comment += token;
    } else if (scope.isBody) {
      if (token === '{') scopes.push(scope);
      if (token === '}') scopes.pop();
    } else if (parentheses > 0 || !(';{}'.includes(token) || (scope.isEnum && token === ','))) {
      parentheses += Number(token === '(') - Number(token === ')');
      statement.push(token);
      if (/^(public|protected|private),:$/.test(statement.join())) statement = [];
    } else {
      const type = token === '{' && typeHead(statement);
      if (type) {
        declare(type.name, type.bases);
        scopes.push({ owner: type.name, isEnum: type.isEnum });
      } else if (token === '{' && (statement.includes('namespace') || statement.join(' ') === 'extern "C"')) {
        scopes.push({ owner: '' });
      } else {
        const name = declaredName(statement, scope.isEnum);
        const aliased = statement[0] === 'using' && statement.at(-1) !== name ? [statement.at(-1)] : [];
        if (name !== scope.owner)
          declare(
            name,
            aliased.filter((target) => /^[A-Z]/.test(target)),
          );
        if (token === '{') scopes.push({ isBody: true });
        if (token === '}') scopes.pop();
      }
      [statement, comment] = [[], ''];
    }
  }
  return declarations;
}
