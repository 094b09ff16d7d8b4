/* A tool that prints all that a warm start could get wrong. With HAZARD set, its constructor does
   something that a fork would not survive. */
#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char early[4096];
static char **volatile kept;

#ifdef LARGE
/* Enough code, relocated tables and variables for each to be moved onto huge pages. */
__asm__(".text\n.globl code\ncode: .fill 3 << 20, 1, 0x90\nmov $42, %eax\nret\n.fill 4 << 20, 1, 0xcc\n"
        ".section .data.rel.ro\n.balign 8\n.globl table\ntable: .quad code\n.fill 3 << 20, 1, 7\n.text");
extern int code(void);
extern char table[];
static unsigned char variables[500 << 10] = {1}, *inherited;

__attribute__((constructor)) static void fill_heap(void) { memset(inherited = malloc(100000), 5, 100000); }

/* Each run must find what the constructors left, whatever the runs before it wrote. */
static int use_memory(void) {
  long sum = code() + table[2 << 20];
  for (size_t at = 0; at < sizeof variables; at++) sum += variables[at]++;
  for (size_t at = 0; at < 100000; at++) sum += inherited[at]++;
  for (size_t size = 1; size < 100 << 20; size *= 3) {
    unsigned char *block = calloc(size, 1);
    sum += block[0]++ + block[size / 2]++ + block[size - 1]++;
    if (size % 4 == 1) free(block);
  }
  return printf("%ld\n", sum) < 0;
}
#endif

static void *idle(void *unused) {
  pause();
  return unused;
}

__attribute__((constructor)) static void before_main(int argc, char **argv) {
  for (char **variable = environ; *variable; variable++)
    if (strncmp(*variable, "LIT_", 4))
      strcat(strcat(early, *variable), " ");
  setenv("SET_EARLY", "1", 1);
  signal(SIGUSR1, SIG_IGN);

  const char *hazard = getenv("HAZARD") ?: "";
  pthread_t thread;
  if (!strcmp(hazard, "thread")) pthread_create(&thread, 0, idle, 0);
  if (!strcmp(hazard, "print")) fputs("early\n", stderr);
  if (!strcmp(hazard, "open")) open("/dev/null", O_RDONLY);
  if (!strcmp(hazard, "share")) mmap(0, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (!strcmp(hazard, "name")) strcat(early, getenv("LIT_CURRENT_TESTCASE"));
  if (!strcmp(hazard, "folder")) strcat(early, getenv("PWD") ?: "");
  if (!strcmp(hazard, "arguments")) kept = argv;
  if (!strcmp(hazard, "exit")) exit(0);
}

static void after_main(void) { puts("at exit"); }

int main(int argc, char **argv, char **envp) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (!strcmp(mode, "crash")) raise(SIGSEGV);
  if (!strcmp(mode, "address")) return printf("%p\n", (void *)early) < 0;
#ifdef LARGE
  if (!strcmp(mode, "memory")) return use_memory();
  if (!strcmp(mode, "write-table")) table[2 << 20] = 0;
  void *volatile block = malloc(16);
  free(block);
  if (!strcmp(mode, "free-twice")) free(block);
#endif

  void *frames[16];
  char dir[4096];
  printf("build %d, errno %d, %s\n", BUILD, errno, program_invocation_name);
  printf("early %s\n", early);
  while (*argv) printf("argument %s\n", *argv++);
  while (*envp) printf("variable %s\n", *envp++);
  printf("in %s, umask %o, leader %d\n", getcwd(dir, sizeof dir), umask(0), getpgrp() == getpid());
  printf("%d frames\n", backtrace(frames, 16));
  for (int fd = 0; fd < 256; fd++)
    if (fcntl(fd, F_GETFD) >= 0) printf("descriptor %d, flags %d\n", fd, fcntl(fd, F_GETFD));
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, 0, &blocked);
  struct sigaction action;
  for (int number = 1; number < 32; number++)
    if (!sigaction(number, 0, &action))
      printf("signal %d: %d %d\n", number, action.sa_handler == SIG_IGN, sigismember(&blocked, number));
  for (int c; (c = getchar()) != EOF;) fputc(c, stderr);
  atexit(after_main);
  return argc - 1;
}
