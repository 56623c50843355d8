// An ESLint rule. It asks the type checker where each property is declared, so no alias or destructuring gets past it.
const SCHEMAS = '/libs/kubefleet/src/schemas.ts';

export default {
  meta: {
    messages: { raw: 'Only libs/kubefleet reads the field {{name}}. Add it to the facts that its readers return.' },
  },
  create(context) {
    const { getTypeAtLocation } = context.sourceCode.parserServices;
    const check = (object, key) => {
      const declarations = getTypeAtLocation(object)
        .getNonNullableType()
        .getProperty(key.name ?? String(key.value))?.declarations;
      if (declarations?.some((declaration) => declaration.getSourceFile().fileName.endsWith(SCHEMAS)))
        context.report({ node: key, messageId: 'raw', data: { name: key.name ?? key.value } });
    };
    return {
      MemberExpression: ({ object, property }) => check(object, property),
      'ObjectPattern > Property': ({ parent, key }) => check(parent, key),
    };
  },
};
