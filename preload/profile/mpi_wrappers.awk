# Writes a wrapper for each spelling of each function in mpi_functions.tsv. The PMPI_ names are there for a program
# that has a tool of its own linked in, whose calls would otherwise pass unseen. They also catch the Fortran that adds
# no underscore: "mpi_bcast" is left out, since libraries have functions of their own by such names.
function position(column) { return column == "" || column == "-" ? -1 : column }

function wrapper(symbol, count, error, is_large,   parameters, arguments, i) {
  for (i = 0; i < count; ++i) {
    parameters = parameters (i ? ", " : "") "word a" i
    arguments = arguments "a" i ", "
  }
  printf "EXPORTED word %s(%s) {\n", symbol, count ? parameters : "void"
  printf "  static struct mpi_symbol symbol = {0, \"%s\", &of_%s, %d, %d, %d};\n", symbol, $1, count, error, is_large
  printf "  return call_mpi(&symbol, (const word[]){%s}, CALLER);\n}\n", count ? arguments : "0"
}

BEGIN { FS = "\t"; print "#include \"mpi_call.h\"" }
/^#/ { next }
{
  printf "static const struct mpi_function of_%s = {\"MPI_%s\", %d, is_%s, %s_data, %d, %d, %d, %d};\n", $1, $1,
    functions++, $3, position($4) == -1 ? "no" : $4, position($5), position($6), position($7), position($8)
  lower = "mpi_" tolower($1)
  error = position($9) == -1 ? $2 : $9
  count = error + 1 + $10
  wrapper("MPI_" $1, $2, -1, 0)
  wrapper("PMPI_" $1, $2, -1, 0)
  spellings = split(lower "_ " lower "__ " toupper(lower) " " lower "_f08_ " lower "_f08ts_", names, " ")
  for (spelling = 1; spelling <= spellings; ++spelling) wrapper(names[spelling], count, error, 0)
  if (position($4) == -1 && $1 !~ /^(File_read|File_write|I?[Nn]eighbor|I?[Aa]lltoallw)/) next
  wrapper("MPI_" $1 "_c", $2, -1, 1)
  wrapper(lower "_f08ts_large_", count, error, 1)
}
