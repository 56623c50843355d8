import { load, loadAll } from 'js-yaml';

export const parseYaml = (text: string): any => load(text);
export const parseYamlDocuments = (text: string): any[] => loadAll(text);
