#!/bin/bash
# record-traces.sh DIR [NAME...]
# Records the interval traces that estimate_bench replays: what callgrind's simulated caches and branch predictor
# count in every 200,000 basic blocks of a program. Needs valgrind and the programs below; takes a few minutes.
set -euo pipefail
[ $# -ge 1 ] || { echo "usage: $0 DIR [NAME...]" >&2; exit 2; }
mkdir -p "$1"
traces=$(realpath "$1")
shift
wanted=" $* "
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C PYTHONHASHSEED=0 PERL_HASH_SEED=0

# record SET NAME COMMAND...
record() {
  local set=$1 name=$2
  shift 2
  [[ $wanted == "  " || $wanted == *" $name "* ]] || return 0
  valgrind -q --tool=callgrind --cache-sim=yes --branch-sim=yes --dump-every-bb=200000 --combine-dumps=yes \
    --dump-line=no --I1=32768,8,64 --D1=32768,8,64 --LL=2097152,16,64 --callgrind-out-file=dumps "$@" > output
  mkdir -p "$traces/$set"
  {
    echo "# countwise trace, format 1: $name, recorded by record-traces.sh with $(valgrind --version)"
    awk -v OFS='\t' '
      $1 == "events:" && !columns { columns = NF; for (i = 2; i <= NF; i++) printf "%s%s", $i, i < NF ? OFS : ORS }
      $1 == "totals:" && $2 > 0 { for (i = 2; i <= columns; i++) printf "%d%s", $i, i < columns ? OFS : ORS }' dumps
  } > "$traces/$set/$name.tsv"
  rm dumps
}

# Lines of words with a skewed vocabulary, the same on every run.
awk 'function next_number() { return seed = seed * 16807 % 2147483647 }
  BEGIN {
    seed = 1
    for (w = 0; w < 40000; w++) for (n = 3 + next_number() % 7; n > 0; n--) word[w] = word[w] sprintf("%c", 97 + next_number() % 26)
    for (line = 0; line < 200000; line++) {
      printf "%d", next_number() % 1000000
      for (n = 0; n < 5; n++) printf " %s", word[int(40000 * (next_number() / 2147483647) ^ 3)]
      print ""
    }
  }' > words
# An archive's worth of text, machine code and numbers.
{ head -c 600000 words; head -c 600000 "$(command -v bash)"; seq 100000; } > mixed
cat > program.cpp <<'SOURCE'
#include <algorithm>
void order(double* first, double* last) { std::sort(first, last); }
SOURCE
g++ -E -P program.cpp > program.ii
head -n 70000 words > few

record tuning gzip gzip -c mixed mixed
record tuning sort sort --parallel=1 -k2,2 -k1,1n few
record tuning cc1plus "$(g++ -print-prog-name=cc1plus)" -quiet -O1 -fpreprocessed program.ii -o program.s
# shellcheck disable=SC2016
record tuning perl perl -ane '$n{$_}++ for @F; END { print "$_ $n{$_}\n" for sort keys %n }' few
record tuning bzip2 bzip2 -c mixed

record held-out jq jq -Rn '[inputs | split(" ")] | group_by(.[1]) | map(length) | max' <(head -n 12000 few)
record held-out lz4 lz4 -9 -m -c mixed few few
# shellcheck disable=SC2016
record held-out tclsh tclsh /dev/stdin <<<'foreach word [read [open few]] { incr n($word) }; puts [llength [lsort [array names n]]]'
record held-out lua lua5.3 -e 'local t = {}; for l in io.lines("few") do t[#t + 1] = l:upper() end; table.sort(t); print(#t)'
record held-out sed sed -E 's/([a-z]+) ([a-z]+)/\2 \1/' <(head -n 9000 few)
