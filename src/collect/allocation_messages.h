/* What libcountwise-data.so tells `countwise record --data`, through memory that all the command's processes
   share. Any thread may write, and countwise alone reads. */
#ifndef COUNTWISE_ALLOCATION_MESSAGES_H
#define COUNTWISE_ALLOCATION_MESSAGES_H

#include <stdint.h>

/* The environment variable that holds the path of that memory. */
#define ALLOCATION_LOG_VARIABLE "COUNTWISE_ALLOCATION_LOG"

enum { allocation_log_slots = 8192, allocation_frames = 16, smallest_tracked_block = 4096 };

enum allocation_message_kind {
  /* A call has begun that may touch its block before it returns. Its thread's next message ends it. */
  message_entered,
  /* These two replace the block at old_address, if there is one. With no bytes, they only end that one. */
  message_allocated,
  message_mapped,
  message_stack,
  message_named
};

struct allocation_message {
  uint64_t turn; /* its number plus one, once the rest has been written */
  uint32_t kind;
  uint32_t depth;
  int32_t process;
  int32_t thread; /* of a stack, and of a call that was entered; otherwise 0 */
  uint64_t since; /* CLOCK_MONOTONIC before the call */
  uint64_t time;  /* and after it */
  uint64_t address;
  uint64_t bytes;
  uint64_t old_address;
  uint64_t old_bytes; /* of a mapping */
  union {
    uint64_t frames[allocation_frames]; /* return addresses, the innermost first */
    char name[8 * allocation_frames];
  };
};

struct allocation_log {
  uint64_t written __attribute__((aligned(128))); /* counts the slots that writers have claimed */
  uint64_t lost;
  uint64_t programs; /* that loaded the library */
  uint64_t read __attribute__((aligned(128)));
  uint64_t is_closed;
  struct allocation_message slots[allocation_log_slots];
};

#endif
