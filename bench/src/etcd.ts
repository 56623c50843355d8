import { request } from '#testing/request';

/** Keys and values travel so. */
export const encoded = (value: string) => Buffer.from(value).toString('base64');

/** etcd's JSON gateway. */
export const etcdAt = (url: string) => async (path: string, body: object) => {
  const reply = await request(`${url}/v3/${path}`, { method: 'POST' }, body);
  if (reply.status !== 200) throw new Error(`etcd: ${JSON.stringify(reply.body)}`);
  return reply.body;
};
