#include "core/probe/python/source_finder.h"

#include <dlfcn.h>

#include <unordered_map>
#include <utility>

namespace twinrun::probe::python {
namespace {

struct Object;

template <class Function>
Function* look_up(const char* name) {
    void* const address = dlsym(RTLD_DEFAULT, name);
    if (address == nullptr) {
        throw Error(std::string("This Python has no ") + name +
                    "; twinrun needs CPython 3.9 or newer.");
    }
    return reinterpret_cast<Function*>(address);
}

/// Looked up as the program runs, so that one build serves every Python and needs no headers of it.
struct Interpreter {
    void* (*this_thread)() = look_up<void*()>("PyGILState_GetThisThreadState");
    int (*lock)() = look_up<int()>("PyGILState_Ensure");
    void (*unlock)(int) = look_up<void(int)>("PyGILState_Release");
    Object* (*innermost_frame)(void*) = look_up<Object*(void*)>("PyThreadState_GetFrame");
    Object* (*outer_frame)(Object*) = look_up<Object*(Object*)>("PyFrame_GetBack");
    Object* (*code_of)(Object*) = look_up<Object*(Object*)>("PyFrame_GetCode");
    int (*line_of)(Object*) = look_up<int(Object*)>("PyFrame_GetLineNumber");
    void (*release)(Object*) = look_up<void(Object*)>("Py_DecRef");
};

/// Used only under Python's lock.
class Finder {
public:
    explicit Finder(LineNamer name_line) : name_line_(std::move(name_line)) {}

    void find(Site& site) {
        void* const thread = python_.this_thread();
        if (thread == nullptr) {
            return;
        }
        const int state = python_.lock();
        Object* frame = python_.innermost_frame(thread);
        while (frame != nullptr && !take(frame, site)) {
            python_.release(std::exchange(frame, python_.outer_frame(frame)));
        }
        python_.release(frame);
        python_.unlock(state);
    }

private:
    struct Code {
        std::optional<Owner> owner;
        std::unordered_map<int, Symbol> lines;
    };

    /// Returns whether the site is complete.
    bool take(Object* frame, Site& site) {
        Object* const object = python_.code_of(frame);
        const auto [known, is_new] = codes_.try_emplace(object);
        if (!is_new) {
            python_.release(
                object);  // The first reference stays, so no other code gets its address.
        }
        Code& code = known->second;
        if (code.owner == Owner::hidden || (code.owner == Owner::library && !site.source.empty())) {
            return false;
        }
        const int line = python_.line_of(frame);
        Symbol& place = code.lines[line];
        if (place.empty()) {
            const NamedLine named = name_line_(object, line);
            code.owner = named.owner;
            place = named.place;
        }
        if (code.owner == Owner::user || site.source.empty()) {
            (site.source.empty() ? site.source : site.caller) = place;
        }
        return code.owner == Owner::user;
    }

    Interpreter python_;
    LineNamer name_line_;
    std::unordered_map<Object*, Code> codes_;
};

Finder*& finder() {
    static Finder* only = nullptr;  // Never destroyed: threads may run ops while the process exits.
    return only;
}

}  // namespace

void start_finding_sources(LineNamer name_line) {
    finder() = new Finder(std::move(name_line));
}

void find_source(Site& site) {
    finder()->find(site);
}

}  // namespace twinrun::probe::python
