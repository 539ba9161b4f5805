#pragma once

#include <functional>

#include "core/trace/step.h"

namespace twinrun::probe::python {

/// Whose code a line is. python/twinrun/interpreter/places.py decides that, and has the same list.
enum class Owner : std::uint8_t { hidden, library, user };

struct NamedLine {
    Owner owner;
    Symbol place;
};

/// Takes a Python code object and a line in it. It is called once for each, under Python's lock.
using LineNamer = std::function<NamedLine(void* code, int line)>;

/// Call this once, before `find_source`. Throws unless this process is CPython.
void start_finding_sources(LineNamer name_line);

/// Fills in the site from this thread's Python frames, if it has any. Takes Python's lock.
void find_source(Site& site);

}  // namespace twinrun::probe::python
