#define _GNU_SOURCE
#include "server.h"

#include <fcntl.h>
#include <grp.h>
#include <papi.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events.h"

enum { NOBODY = 65534, SOCKET = STDIN_FILENO, MAILBOX = STDOUT_FILENO };

static Mailbox* map_mailbox(int descriptor) {
  Mailbox* mailbox = mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  require(mailbox != MAP_FAILED, "mmap");
  return mailbox;
}

Server start_server(Component component, bool as_nobody, const Machine* machine, int patience) {
  int sockets[2];
  const int memory = memfd_create("mailbox", MFD_CLOEXEC);
  require(memory >= 0 && ftruncate(memory, sizeof(Mailbox)) == 0, "memfd_create");
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0, "socketpair");
  const Server server = {.socket = sockets[0], .mailbox = map_mailbox(memory)};
  server.mailbox->machine = *machine;
  server.mailbox->patience = patience;
  if (fork() == 0) {
    dup2(sockets[1], SOCKET);
    dup2(memory, MAILBOX);
    setenv("COUNTWISE_DEFAULT", component == STOCK ? "0" : "1", true);
    /* The stock component of PAPI 7.2.0 crashes on any user-defined event. */
    if (component == STOCK) unsetenv("PAPI_USER_EVENTS_FILE");
    /* Or each fork would bind every symbol again. */
    setenv("LD_BIND_NOW", "1", true);
    execl("/proc/self/exe", "oracle", "--serve", as_nobody ? "nobody" : "self", NULL);
    require(false, "exec");
  }
  close(sockets[1]);
  close(memory);
  return server;
}

const Trace* run_on(const Server* server, const Program* program) {
  Mailbox* mailbox = server->mailbox;
  char token = 0;
  memcpy(&mailbox->program, program, offsetof(Program, steps) + program->length * sizeof(Step));
  mailbox->trace.steps_done = mailbox->trace.facts_size = 0;
  require(write(server->socket, &token, 1) == 1 && read(server->socket, &token, 1) == 1,
          "a server has ended");
  return &mailbox->trace;
}

/* Returns false if one step has taken too long. The program cannot time itself: it blocks signals and jumps.
 */
static bool wait_for_end(const Mailbox* mailbox, const sigset_t* child_ended) {
  const struct timespec limit = {mailbox->patience / 1000, mailbox->patience % 1000 * 1000000L};
  for (int steps_seen = -1; steps_seen != mailbox->trace.steps_done;) {
    steps_seen = mailbox->trace.steps_done;
    if (sigtimedwait(child_ended, NULL, &limit) == SIGCHLD) return true;
  }
  return false;
}

static void run_in_a_fork(Mailbox* mailbox) {
  sigset_t child_ended, before;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, &before);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = fork();
  require(child >= 0, "fork");
  setpgid(child, child);
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &before, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execute(&mailbox->program, &mailbox->machine, &mailbox->trace);
    _exit(0);
  }
  const bool has_ended = wait_for_end(mailbox, &child_ended);
  if (!has_ended) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  /* Its orphans have its descriptors, and would hold a whole CPU's counters as the next program begins. */
  kill(-child, SIGKILL);
  while (waitpid(-child, NULL, 0) > 0) continue;
  mailbox->trace.fatal_signal = has_ended ? WTERMSIG(status) : 0;
  /* This discards the signal of a child that had to be killed. */
  sigprocmask(SIG_SETMASK, &before, NULL);
}

static void initialise_papi(const Machine* machine) {
  require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT, "PAPI_library_init");
  /* The first look-up of a name is slow. Unusual ones are left for the programs to be first with. */
  for (int i = 0, code = 0; i < event_count(); ++i) {
    const Event* event = event_at(i);
    if (!event->unusual && (machine->emulated || !is_hardware(event)))
      PAPI_event_name_to_code(event->name, &code);
  }
}

/* Returns the socket of a copy of this process that never initialises PAPI. */
static int start_fresh_server(Mailbox* mailbox) {
  int sockets[2];
  char token = 0;
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "socketpair");
  if (fork() == 0) {
    dup2(sockets[1], SOCKET);
    close(sockets[0]);
    close(sockets[1]);
    while (read(SOCKET, &token, 1) == 1) {
      run_in_a_fork(mailbox);
      if (write(SOCKET, &token, 1) != 1) break;
    }
    _exit(0);
  }
  close(sockets[1]);
  return sockets[0];
}

int serve(bool as_nobody) {
  Mailbox* mailbox = map_mailbox(MAILBOX);
  dup2(STDERR_FILENO, MAILBOX);
  if (as_nobody) {
    require(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "becoming nobody");
    /* As after an exec. Otherwise its threads could not attach to each other. */
    prctl(PR_SET_DUMPABLE, 1);
  }
  const int fresh_server = start_fresh_server(mailbox);
  initialise_papi(&mailbox->machine);
  char token = 0;
  while (read(SOCKET, &token, 1) == 1) {
    if (mailbox->program.initialises) {
      require(write(fresh_server, &token, 1) == 1 && read(fresh_server, &token, 1) == 1,
              "a server has ended");
    } else {
      run_in_a_fork(mailbox);
    }
    if (write(SOCKET, &token, 1) != 1) break;
  }
  return 0;
}
