// Fails in the way that its argument names. A comment "blame: NAME" marks the line that a report should point at.
// clang-format off
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cassert>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <exception>
#include <initializer_list>
#include <stdexcept>
#include <string>

#define FAULT extern "C" [[gnu::noinline]] void

/// Hides a value from the optimiser.
template <class T>
T opaque(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}
template <class T>
T* at(unsigned long address) { return opaque(reinterpret_cast<T*>(address)); }
volatile long sink;

struct Node {
  long key;
  long value;
};
FAULT null_read() { sink = at<Node>(0)->value; }  // blame: null_read
FAULT with_variable() {
  volatile long count = 42;
  count = *at<long>(0);
}
FAULT wild_write() { *at<long>(0x12345678000) = 1; }  // blame: wild_write
FAULT text_pointer() { sink = *at<long>(0x6f77206f6c6c6568); }  // blame: text_pointer
FAULT raised_segv() { sink = raise(SIGSEGV); }  // blame: raised_segv
FAULT plain_abort() { abort(); }  // blame: plain_abort
FAULT bad_string() { sink = printf("name %-8s!\n", at<char>(0x3f80)); }  // blame: bad_string
FAULT bad_stream() { sink = fprintf(at<FILE>(0), "%s %d\n", "fine", 1); }  // blame: bad_stream
FAULT bad_clock() { sink = clock_getres(CLOCK_MONOTONIC, at<timespec>(16)); }  // blame: bad_clock
FAULT literal_write() { *opaque(const_cast<char*>("constant text")) = 'C'; }  // blame: literal_write
FAULT zero_divisor() { sink = opaque(7) / opaque(0); }  // blame: zero_divisor
FAULT overflowing_division() { sink = opaque(INT_MIN) / opaque(-1); }  // blame: overflowing_division
FAULT raised_fpe() { sink = raise(SIGFPE); }  // blame: raised_fpe
FAULT trap() { __builtin_trap(); }  // blame: trap
FAULT raised_ill() { sink = raise(SIGILL); }  // blame: raised_ill
FAULT assertion() { assert(opaque(2) + 2 == 5); }  // blame: assertion
FAULT survived_assertion() {
  static sigjmp_buf resume;
  signal(SIGABRT, [](int) { siglongjmp(resume, 1); });
  if (sigsetjmp(resume, 1) == 0) assertion();
  signal(SIGABRT, SIG_DFL);
  abort();  // blame: survived_assertion
}
FAULT null_call() { sink = at<int()>(0)(); }  // blame: null_call
FAULT null_jump() { at<void()>(0)(); }  // blame: null_jump
FAULT garbage_call() { sink = at<int()>(0xdeadbeefdeadbeef)(); }  // blame: garbage_call

FAULT double_free() {
  void* block = opaque(malloc(24));
  free(opaque(block));
  free(block);  // blame: double_free
  sink = 1;
}

FAULT write_after_free() {
  void** block = opaque(static_cast<void**>(malloc(3000)));
  sink = opaque(malloc(3000)) != nullptr;
  free(opaque(block));
  opaque(block)[1] = at<void>(0x12345678000);
  sink = opaque(malloc(4000)) != nullptr;  // blame: write_after_free
}

FAULT smashed_canary() {
  char buffer[16];
  memset(opaque(buffer), 'A', opaque(40));
}  // blame: smashed_canary

[[gnu::noinline]] long pong(long depth);
[[gnu::noinline]] long ping(long depth) { return opaque(pong(depth + 1)) + 1; }
long pong(long depth) { return opaque(ping(depth + 1)) + 2; }
FAULT recursion() { sink = ping(0); }
[[gnu::noinline]] long descend(long depth) { return depth == 0 ? *at<long>(0) : opaque(descend(depth - 1)) + 1; }  // blame: deep_null
FAULT deep_null() { sink = descend(5000); }
FAULT huge_frame() {
  char buffer[64 << 20];
  *opaque(buffer) = 1;
}

FAULT truncated_file() {
  const int file = open("table.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
  sink = static_cast<char*>(mmap(nullptr, 1 << 20, PROT_READ, MAP_SHARED, file, 0))[70000];  // blame: truncated_file
}
FAULT raised_bus() { sink = raise(SIGBUS); }  // blame: raised_bus
FAULT guard_page() { *static_cast<volatile char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1; }  // blame: guard_page

struct ConfigError : std::invalid_argument {
  using invalid_argument::invalid_argument;
};
struct Stopped : std::exception {
  const char* what() const noexcept override { return "stopped early"; }
};
struct Located : std::exception {
  std::string file = "settings.ini";
  std::string message = "a key is given twice";
  const char* what() const noexcept override { return message.c_str(); }
};
struct Buffered : std::runtime_error {
  Buffered() : runtime_error("not this text") {}
  char text[32] = "kept in an array";
  const char* what() const noexcept override { return text; }
};
FAULT uncaught_member() { throw Located(); }  // blame: uncaught_member
FAULT uncaught_array() { throw Buffered(); }  // blame: uncaught_array
FAULT terminate_handler() {
  std::set_terminate([] { abort(); });
  throw ConfigError("under a handler");  // blame: terminate_handler
}
FAULT uncaught() {
  try {
    throw std::runtime_error("an earlier one");
  } catch (const std::exception&) {
  }
  throw ConfigError("no such key");  // blame: uncaught
}
FAULT uncaught_literal() { throw Stopped(); }  // blame: uncaught_literal
FAULT rethrown() { std::rethrow_exception(std::make_exception_ptr(std::runtime_error("from a worker"))); }  // blame: rethrown
FAULT caught_then_abort() {
  try {
    throw std::runtime_error("handled");
  } catch (const std::exception&) {
    abort();  // blame: caught_then_abort
  }
}
FAULT bare_terminate() {
  const void* volatile stale = nullptr;
  try {
    throw std::runtime_error("handled");
  } catch (const std::exception& error) {
    stale = reinterpret_cast<const char*>(&error) - 32;  // As the unwinder leaves on the stack.
  }
  std::terminate();  // blame: bare_terminate
}

struct Shape {
  Shape() { sink = opaque(this)->area(); }  // blame: pure_virtual
  virtual int area() = 0;
};
struct Square : Shape {
  int area() override { return 4; }
};
FAULT pure_virtual() { Square square; }

struct Registry {
  ~Registry() { sink = *at<long>(0); }  // blame: at_exit
};
FAULT at_exit() { static Registry registry; }
FAULT exit_elsewhere() {
  static volatile bool exiting;
  atexit([] { for (exiting = true;;) pause(); });
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void*) -> void* {
    while (!exiting) usleep(1000);
    sink = *at<long>(0);  // blame: exit_elsewhere
    return nullptr;
  }, nullptr);
}

/// Has a child process send SIGABRT once `ready` says so.
void abort_from_outside(bool (*ready)()) {
  while (!ready()) usleep(1000);
  usleep(100'000);  // A thread marks a mutex as contended just before it sleeps on it.
  const pid_t parent = getpid();
  if (fork() == 0) _exit(kill(parent, SIGABRT));
  for (;;) pause();
}
FAULT killed() { abort_from_outside([] { return true; }); }

pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t both_locked;
void* lock_both(void* first) {
  pthread_mutex_lock(static_cast<pthread_mutex_t*>(first));
  pthread_barrier_wait(&both_locked);
  sink = pthread_mutex_lock(first == &accounts ? &ledger : &accounts);  // blame: deadlock
  return nullptr;
}
FAULT deadlock() {
  pthread_t thread;
  pthread_barrier_init(&both_locked, nullptr, 2);
  for (pthread_mutex_t* first : {&accounts, &ledger}) pthread_create(&thread, nullptr, lock_both, first);
  abort_from_outside([] { return opaque(&accounts)->__data.__lock == 2 && opaque(&ledger)->__data.__lock == 2; });
}
FAULT waiting() {
  pthread_t thread;
  pthread_barrier_init(&both_locked, nullptr, 1);
  pthread_mutex_lock(&ledger);
  pthread_create(&thread, nullptr, lock_both, &accounts);
  abort_from_outside([] { return opaque(&ledger)->__data.__lock == 2; });
}

FAULT alarm_handler_faults() {
  signal(SIGALRM, [](int) { sink = *at<long>(0); });  // blame: alarm_handler_faults
  raise(SIGALRM);
}

void aborting_handler(int) {
  signal(SIGABRT, SIG_DFL);
  abort();
}
void raising_handler(int number) {
  signal(number, SIG_DFL);
  sink = raise(number);
}
void faulting_handler(int) { sink = opaque(1) / opaque(0); }

void install_handler(const char* kind) {
  static char memory[1 << 16];
  const stack_t stack{memory, 0, sizeof memory};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = strstr(kind, "abort") ? aborting_handler : strstr(kind, "raise") ? raising_handler : faulting_handler;
  action.sa_flags = SA_ONSTACK | (strstr(kind, "info") ? SA_SIGINFO : 0) | (strstr(kind, "nodefer") ? SA_NODEFER : 0);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
  if (action.sa_handler != faulting_handler) sigaction(SIGFPE, &action, nullptr);
}

#define ROW(name) {#name, name}
const struct {
  const char* name;
  void (*run)();
} kFaults[] = {ROW(null_read), ROW(wild_write), ROW(text_pointer), ROW(raised_segv), ROW(plain_abort), ROW(bad_string),
               ROW(bad_stream), ROW(bad_clock), ROW(literal_write), ROW(zero_divisor), ROW(overflowing_division), ROW(raised_fpe),
               ROW(trap), ROW(raised_ill), ROW(assertion), ROW(null_call), ROW(null_jump), ROW(garbage_call), ROW(double_free),
               ROW(smashed_canary), ROW(recursion), ROW(deep_null), ROW(huge_frame), ROW(truncated_file), ROW(raised_bus),
               ROW(guard_page), ROW(uncaught), ROW(uncaught_literal), ROW(rethrown), ROW(caught_then_abort), ROW(bare_terminate),
               ROW(pure_virtual), ROW(at_exit), ROW(exit_elsewhere), ROW(killed), ROW(deadlock), ROW(waiting),
               ROW(alarm_handler_faults), ROW(uncaught_member), ROW(uncaught_array), ROW(terminate_handler), ROW(write_after_free),
               ROW(survived_assertion), ROW(with_variable)};

int main(int argc, char** argv) {
  const rlimit stack{8 << 20, 8 << 20};
  setrlimit(RLIMIT_STACK, &stack);
  if (argc > 2) install_handler(argv[2]);
  for (const auto& fault : kFaults) {
    if (argc > 1 && strcmp(fault.name, argv[1]) == 0) fault.run();
  }
}
