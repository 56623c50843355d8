// A real pseudo-terminal. Node has none of its own, and a compiler is already needed for SQLite.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const SOURCE = `
#ifdef __APPLE__
#include <util.h>
#else
#include <pty.h>
#endif
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static int keys;
static void type_ctrl_c(int unused) { if (write(keys, "\\3", 1) < 0) _exit(1); }
int main(int argc, char **argv) {
  struct winsize size = { .ws_col = atoi(argv[1]), .ws_row = atoi(argv[2]) };
  if (forkpty(&keys, 0, 0, &size) == 0) _exit(execv(argv[3], argv + 3));
  signal(SIGINT, type_ctrl_c);
  char text[4096];
  for (ssize_t length; (length = read(keys, text, sizeof text)) > 0 && write(1, text, length) > 0;);
  int status;
  wait(&status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}`;

/** A command prefix that runs the rest on a terminal, shown on stdout. SIGINT to it types Ctrl-C. */
export function terminalIn(directory: string, columns: number, rows: number): string[] {
  const program = join(directory, 'terminal');
  execFileSync('cc', ['-x', 'c', '-', '-o', program, '-lutil'], { input: SOURCE });
  return [program, String(columns), String(rows)];
}
