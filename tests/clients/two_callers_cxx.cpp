// As two_callers.c, through a template and a virtual call.
#include <cstdint>
#include <cstdlib>

namespace grid {

volatile std::uint64_t product = 3;
volatile int calls;

template <int Addend>
[[gnu::noinline]] void leaf(std::uint64_t steps) {
  std::uint64_t value = product;
  while (steps-- > 0) value = value * value + Addend;
  product = value;
}

struct Solver {
  virtual ~Solver() = default;
  [[gnu::noinline]] virtual void often(std::uint64_t part) {
    leaf<1>(9 * part);
    calls = 1;
  }
  [[gnu::noinline]] virtual void seldom(std::uint64_t part) {
    leaf<1>(part);
    calls = 2;
  }
};

}  // namespace grid

int main(int argc, char** argv) {
  grid::Solver solver;
  grid::Solver* volatile const any = &solver;
  const std::uint64_t all = argc > 1 ? std::strtoull(argv[1], nullptr, 10) * 100000 : 0;
  for (std::uint64_t done = 0, turn = 0; done < all; ++turn) {
    const std::uint64_t part = 20000 + turn * 7919 % 20000;
    any->often(part);
    any->seldom(part);
    done += part;
  }
}
