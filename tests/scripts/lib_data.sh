# shellcheck shell=sh
# For the tests of record --data. They read its CSV: name, variable, kind, bytes, of, status, samples, share.

# record_objects FILE ARGUMENT...: by first touch on any machine, as an ordinary user where one can run countwise.
record_objects() (
  file=$1 && shift
  chmod 777 .
  rm -f "$file"
  user=as_ordinary_user
  as_ordinary_user test -x "$TEST_PREFIX" -a -x "$(command -v data_objects)" || user='env'
  $user "$(command -v countwise)" record --data -e minor-faults --csv -o "$file" "$@" >"$file.out" 2>"$file.notes" ||
    complain "status $?" "$(cat "$file.notes")"
)

# site_of SOURCE NAME: the name of the object whose line says "makes NAME".
site_of() { echo "$1:$(grep -n "makes $2\( \|\$\)" "$TEST_SOURCE/clients/$1" | cut -d : -f 1)"; }

# column_of FILE NAME COLUMN: of the objects with that name, with blanks between.
column_of() { awk -F , -v name="$2" -v at="$3" '$1 == name { printf "%s%s", blank, $at; blank = " " }' "$1"; }

# has_object FILE NAME KIND FAULTS
has_object() { equals "$(column_of "$1" "$2" 3) $(column_of "$1" "$2" 7)" "$3 $4" || complain "$(cat "$1")"; }

# faults_of FILE KIND: of the objects that have over 50, the most first.
faults_of() { awk -F , -v kind="$2" '$3 == kind && $7 > 50 && $1 !~ /^\[/ { printf "%s%s", blank, $7; blank = " " }' "$1"; }
