#pragma once

namespace countwise {

// How much was done in some pieces of a run: a group's turns, a region's stretches, threads or ranks.
struct Work {
  double pieces = 0;
  double nanoseconds = 0;
  // The anchors. 0 where they were not counted.
  double instructions = 0;
  double cycles = 0;
  double anchored = 0;  // the nanoseconds in which they were counted

  void add(const Work& other, double share = 1) noexcept {
    pieces += other.pieces * share;
    nanoseconds += other.nanoseconds * share;
    instructions += other.instructions * share;
    cycles += other.cycles * share;
    anchored += other.anchored * share;
  }
};

// The field by which two amounts of work are compared.
using WorkUnit = double Work::*;

}  // namespace countwise
