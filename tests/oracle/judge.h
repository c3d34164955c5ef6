/* Compares two traces of a program with each other and with the known work. */
#ifndef ORACLE_JUDGE_H
#define ORACLE_JUDGE_H

#include "known_work.h"
#include "server.h"

typedef struct {
  const Machine* machine;
  bool privileged;
  int monitor_events;
} Setting;

typedef enum {
  CRASH,
  CODE,
  FACT,
  VALUE,
  INTERRUPTS,
} Kind;

/* One component's side of a difference. */
typedef struct {
  const Result* result;
  const Expectation* expectation;
  /* For a crash, a value or interrupts: this side is at fault. */
  bool wrong;
  const char* fact;
} Side;

typedef struct {
  Kind kind;
  const Setting* setting;
  const Step* step;
  const char* key;        /* Of a fact. */
  bool stock_lacks_event; /* PAPI_query_event refused it. */
  int position;           /* Of a value. */
  /* Stock's result is null once the two have parted ways. */
  Side stock, countwise;
} Difference;

/* differences.c: those that are intended. Each is a row of the table in docs/papi.md. */
enum { MAX_ROWS = 48, UNLISTED = -1 };
int row_count(void);
const char* row_name(int row);
int row_for(const Difference* difference);

typedef struct {
  /* The first step with a difference that has no row. */
  bool failed;
  int step;
  Kind kind;
  char reason[3000];
  bool met_row[MAX_ROWS];
  /* Stock is followed only as long as each call succeeds with both components or with neither. */
  int steps_compared;
  int values_checked;
} Verdict;

void judge(const Program* program, const Setting* setting, const Trace* const traces[COMPONENTS],
           Verdict* verdict);

#endif
