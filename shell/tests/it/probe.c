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
