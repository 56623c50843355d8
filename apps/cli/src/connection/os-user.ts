import { userInfo } from 'node:os';

export function osUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user ID that has no name.
    return `uid-${process.getuid?.() ?? 'unknown'}`;
  }
}
