import { generate } from 'selfsigned';

/** A certificate for 127.0.0.1 that is its own authority. */
export async function selfSigned(commonName = 'unmoor test'): Promise<{ cert: string; key: string }> {
  const extensions: any = [
    { name: 'basicConstraints', cA: true },
    { name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] },
  ];
  const options = { keyType: 'ec', algorithm: 'sha256', extensions } as const;
  const { cert, private: key } = await generate([{ name: 'commonName', value: commonName }], options);
  return { cert, key };
}
