# This script writes `output`, a C file with a failing stub for each name in `source` that matches
# `pattern`. The stubs are weak, so the functions that are simulated take their place.
file(STRINGS "${source}" lines REGEX "${pattern}")
string(REGEX MATCHALL "${pattern}" functions "${lines}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE "(.+)"
    "__attribute__((weak)) int \\1() { return twinrun_simulated_refusal(\"\\1\")@ }\n")
string(JOIN "" text ${functions})
string(REPLACE "@" ";" text "${text}")
file(WRITE "${output}" "int twinrun_simulated_refusal(const char*);\n${text}")
