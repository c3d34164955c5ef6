#!/bin/sh
# targets: native
# Programs as users build them, each of which spends 75% and 25% of its time in two functions.
# shellcheck disable=SC2016 # The commands that are sampled expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_record.sh
. "$TEST_SOURCE/scripts/lib_record.sh"

build() { gcc -O2 -g -pthread "$hot_spots_source" "$@"; }
sample() { record_lines p.csv -e cpu-clock "$@" 400; }
sampled_with_lines() { sample "$@" && has_lines p.csv cpu-clock; }
sampled_with_shares() { sample "$1" && has_shares p.csv cpu-clock "$2" "$3"; }

build -fPIE -pie -o pie
check "a position-independent program" sampled_with_lines ./pie
check "its lines come with their text" contains "$(cat p.csv)" "/* the heavy line */"
build -static -o 'fixed program'
check "a static one, with a space in its name" sampled_with_lines './fixed program'
build -fno-PIE -no-pie -gdwarf-4 -gz -o old && objcopy --remove-section .debug_aranges old
check "compressed DWARF 4 with no table of addresses" sampled_with_lines ./old
build -gsplit-dwarf -o split
check "split DWARF" sampled_with_lines ./split

build -fPIC -shared -Dmain=spin -o libhot.so
cat >loader.c <<'END'
#include <dlfcn.h>
int main(int argc, char** argv) { return ((int (*)(int, char**))dlsym(dlopen("./libhot.so", RTLD_NOW), "spin"))(argc, argv); }
END
gcc loader.c -o loader -ldl
check "a library that is loaded on the way" sampled_with_lines ./loader
check "is named as the module" contains "$(grep heavy p.csv)" /libhot.so,

check "children that run other programs" sampled_with_lines sh -c './pie $0; exec ./old $0'
check "each have their own module" equals "$(grep -c ',heavy,.*the heavy line' p.csv)" 2
# Threads that run side by side may find their CPUs unequal, so these share one.
cpu=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)
for way in threads children; do
  check "$way of one program" sampled_with_lines -C "$cpu" sh -c "./pie \$0 $way"
done

objcopy --only-keep-debug pie pie.debug
strip -o stripped pie
address_of() { nm pie | awk -v name="$1" '$3 == name { sub(/^0*/, "0x", $1); print $1 }'; }
check "a stripped program's functions go by address" sampled_with_shares ./stripped "$(address_of heavy)" "$(address_of light)"
check "with a note" contains "$(cat p.csv.notes)" "--debug-dir"
objcopy --add-gnu-debuglink=pie.debug stripped linked
check "a debug file beside the program" sampled_with_lines ./linked
id=$(readelf -n pie | sed -n 's/.*Build ID: //p')
by_id=debug/.build-id/$(echo "$id" | cut -c 1-2)/$(echo "$id" | cut -c 3-).debug
mkdir -p "${by_id%/*}" && mv pie.debug "$by_id"
check "a debug file that --debug-dir finds by build ID" sampled_with_lines --debug-dir debug ./stripped
objcopy --only-keep-debug split pie.debug
check "another build's debug file is not believed" sampled_with_shares ./linked "$(address_of heavy)" "$(address_of light)"
strip --strip-debug -o bare pie
check "a program with no debug information" sampled_with_shares ./bare heavy light
check "has no line" contains "$(countwise record --annotate ./bare 20 2>&1)" "no line"

sample sh -c 'cp pie twice; ./twice 50; cp old twice; ./twice $0'
check "a program that was rebuilt does not lend its names to the old one" between "$(percent_in p.csv cpu-clock '')" 5 25
check "and the profile says so" contains "$(cat p.csv.notes)" "Changed or removed during the run"

# The path names another program by the time that the samples are read.
sed 's/heavy/wrong/g' "$hot_spots_source" | gcc -O2 -g -pthread -x c - -o other
build -Wl,--build-id=none -o no_id
for program in pie no_id; do
  cp $program swapped && cp -p other next && touch -d '1 hour ago' next
  sample sh -c './swapped $0 & while [ "$(readlink /proc/$!/exe)" != "$PWD/swapped" ]; do :; done; mv next swapped; wait'
  check "$program is replaced as it starts, and does not get the other's names" lacks "$(cat p.csv)" wrong
  if unshare --user --map-root-user --mount true 2>/dev/null; then
    cp -p other inside
    sample unshare --user --map-root-user --mount sh -c "mount --bind $program inside && exec ./inside \$((2 * \$0))"
    check "$program keeps its own names in a mount namespace" has_shares p.csv cpu-clock
  else
    skip "$program in a mount namespace" "no user namespaces"
  fi
done

cat >lambdas.cpp <<'END'
#include <cstdlib>
volatile unsigned long sink = 3;
template <typename Body> [[gnu::always_inline]] inline void each(long steps, Body body) {
  unsigned long value = sink;
  body(steps, value);
  sink = value;
}
[[gnu::noipa]] void solve(long steps) {
  each(3 * steps, [](long left, unsigned long& value) { while (left-- > 0) value = value * value + 1; });
  each(steps, [](long left, unsigned long& value) { while (left-- > 0) value = value * value + 3; });
}
int main(int, char** argv) {
  for (long turn = 0; turn < 2 * std::atol(argv[1]); ++turn) solve(100000 + turn * 7919 % 50000);
}
END
has_both_lambdas() {
  countwise record -g -F 4000 -e cpu-clock --csv -o p.csv ./lambdas 400 2>p.csv.notes &&
    has_shares p.csv cpu-clock 'solve(long)::{lambda#1}::operator()' 'solve(long)::{lambda#2}::operator()'
}
for flags in -g '-gdwarf-4 -gsplit-dwarf' '-g -gsplit-dwarf'; do
  # shellcheck disable=SC2086 # It is several words.
  g++ -O2 -falign-loops=64 $flags lambdas.cpp -o lambdas
  check "with $flags, two inlined lambdas each have their share and their function" has_both_lambdas
done
rm lambdas*.dwo
check "a missing .dwo file is named as the cause" contains "$(countwise record -g ./lambdas 50 2>&1)" ".dwo files are missing"

cat >jit.c <<'END'
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
typedef long Spin(long, long);
__attribute__((noipa)) long spin(long steps, long value) { while (steps-- > 0) value = value * value + 1; return value; }
int main(void) {
  char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int copy = 0; copy < 2; ++copy) memcpy(code + 256 * copy, spin, 128);
  __builtin___clear_cache(code, code + 4096);
  for (long turn = 0; turn < 800; ++turn) {
    ((Spin*)code)(3 * (100000 + turn * 7919 % 50000), 3);
    ((Spin*)(code + 256))(100000 + turn * 7919 % 50000, 3);
  }
  char path[64];
  sprintf(path, "/tmp/perf-%d.map", getpid());
  fprintf(fopen(path, "w"), "%lx 80 py::heavy:/a b.py\n%p 0x80 JS:*light\n", (long)code, code + 256);
  puts(path);
}
END
gcc -O2 -fwrapv jit.c -o jit
rm "$(sample ./jit)"
check "code that a program makes has the names of its perf map" has_shares p.csv cpu-clock 'py::heavy:/a b.py' 'JS:*light'
rm "$(sample sh -c 'map=$(./jit); touch -d "1 hour ago" $map; echo $map')"
check "but not those of an older process's map" lacks "$(cat p.csv)" heavy

cat >names.cpp <<'END'
#include <cstdlib>
volatile unsigned long sink = 3;
namespace grid {
template <int Parts> struct Solver {
  [[gnu::noipa, gnu::aligned(64)]] static void relax(long steps) {
    unsigned long value = sink;
    for (steps *= Parts; steps > 0; --steps) value = value * value + 1;
    sink = value;
  }
};
}
int main(int, char** argv) {
  for (long turn = 0; turn < 2 * std::atol(argv[1]); ++turn) {
    grid::Solver<3>::relax(100000 + turn * 7919 % 50000);
    grid::Solver<1>::relax(100000 + turn * 7919 % 50000);
  }
}
END
g++ -O2 -g names.cpp -o cpp_names
check "C++ names" sampled_with_shares ./cpp_names 'grid::Solver<3>::relax(long)' 'grid::Solver<1>::relax(long)'

cat >names.f90 <<'END'
module grid
  real(8) :: sink = 0.5
contains
  subroutine relax(steps)
    integer :: steps, step
    do step = 1, steps; sink = sink * sink + 0.1d0; end do
  end subroutine
end module
subroutine smooth(steps)
  use grid
  integer :: steps, step
  do step = 1, steps; sink = sink * sink + 0.2d0; end do
end subroutine
program names
  use grid
  do i = 1, 500
    call relax(3 * (100000 + mod(i * 7919, 50000)))
    call smooth(100000 + mod(i * 7919, 50000))
  end do
  if (sink > 1) stop 1
end program
END
gfortran -O1 -g -fno-inline -falign-functions=64 names.f90 -o fortran_names
check "Fortran names" sampled_with_shares ./fortran_names grid::relax smooth

cat >clock.c <<'END'
#include <time.h>
int main(void) { for (int call = 0; call < 100000000; ++call) time(0); }
END
gcc -O2 clock.c -o clock
sample ./clock
if [ "$(uname -m)" = x86_64 ]; then
  check "the vDSO's functions" contains "$(cat p.csv)" ",[vdso],time,"
fi

check "the library that every rank loads does not need elfutils" lacks "$(ldd "$TEST_PREFIX/lib/libcountwise.so")" libdw
finish
