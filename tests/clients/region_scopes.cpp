// The scope guard, the macros and the switch.
#include <countwise.h>

static void leave_by_exception() {
  COUNTWISE_SCOPE("inner");
  throw 1;
}

int main() {
  COUNTWISE_SCOPE("outer");
  int caught = 0;
  for (int call = 0; call < 3; ++call) {
    try {
      leave_by_exception();
    } catch (int) {
      ++caught;
    }
  }
#ifndef COUNTWISE_DISABLE
  const int were_on = countwise_regions_enable(0);
  COUNTWISE_BEGIN("unseen");
  COUNTWISE_END("unseen");
  countwise_regions_enable(were_on);
#endif
  return caught == 3 ? 0 : 1;
}
