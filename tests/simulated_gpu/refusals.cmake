# A script: writes `output`, a C file with a function that refuses for each name in `source` that
# matches `pattern`. They are weak, so those that the simulation has take their place.
file(STRINGS "${source}" lines REGEX "${pattern}")
string(REGEX MATCHALL "${pattern}" functions "${lines}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE "(.+)"
    "__attribute__((weak)) int \\1() { return twinrun_simulated_refusal(\"\\1\")@ }\n")
string(JOIN "" text ${functions})
string(REPLACE "@" ";" text "${text}")
file(WRITE "${output}" "int twinrun_simulated_refusal(const char*);\n${text}")
