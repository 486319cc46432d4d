// Behaves in the way that its first argument names, for the tests of `coretriage run`.

#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int* volatile bad = (int*)8;
static sigjmp_buf recovery;
static pthread_barrier_t together;
static volatile sig_atomic_t signals_seen;

static void fault(void) { *bad = 1; }

static void* idle(void* unused) {
  for (;;) pause();
  return unused;
}

static void* fault_together(void* unused) {
  pthread_barrier_wait(&together);
  fault();
  return unused;
}

static void* fault_after(void* first_thread) {
  pthread_join((pthread_t)first_thread, NULL);
  fault();
  return NULL;
}

static void start_threads(int count, void* (*body)(void*), void* argument) {
  for (pthread_t thread; count-- > 0;) pthread_create(&thread, NULL, body, argument);
}

static void recover(int number) { siglongjmp(recovery, number); }

static void raise_again(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static void count_signal(int number) { signals_seen += number != 0; }

static void count_signals(void) {
  signal(SIGUSR1, count_signal);
  fclose(fopen("ready", "w"));
  while (signals_seen == 0) usleep(1000);
  usleep(300000);
  printf("%d\n", signals_seen);
}

static void forbid(unsigned call, unsigned action) {
  struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
                               BPF_STMT(BPF_RET, action), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  const struct sock_fprog program = {4, code};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) exit(99);
}

static void reserve_much(void) {
  char* reserved = mmap((void*)0x2000000000, 8L << 30, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  strcpy(reserved + (4L << 30), "kept");
  strcpy(reserved, "secret");
  madvise(reserved, getpagesize(), MADV_DONTDUMP);
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (IS("deny-ptrace") || IS("kill-on-ptrace")) {
    forbid(SYS_ptrace, IS("deny-ptrace") ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS);
    return execvp(argv[2], argv + 2);
  }
  if (IS("count-signals")) return count_signals(), 0;
  if (IS("ignore")) return signal(SIGQUIT, SIG_IGN), raise(SIGQUIT);
  if (IS("survive") && signal(SIGSEGV, recover) != SIG_ERR && sigsetjmp(recovery, 1) != 0) return 0;
  if (IS("raise-again")) signal(SIGSEGV, raise_again);
  if (IS("threads")) start_threads(20, idle, NULL);
  if (IS("reserve")) reserve_much();
  if (IS("undumpable")) prctl(PR_SET_DUMPABLE, 0);
  if (IS("forbidden-call")) forbid(SYS_getppid, SECCOMP_RET_KILL_PROCESS), getppid();
  if (IS("hang")) idle(NULL);
  if (IS("first-thread-gone")) start_threads(1, fault_after, (void*)pthread_self()), pthread_exit(NULL);
  if (IS("all-at-once")) pthread_barrier_init(&together, NULL, 8), start_threads(8, fault_together, NULL), idle(NULL);
  fault();
  return 0;
}
