#pragma once

#include <dlfcn.h>

#include <string>

#include "core/base/error.h"

namespace twinrun::probe::python {

/// The functions of CPython that the probe calls. They are looked up as the program runs, so that
/// one build serves every Python and needs no headers of it.
struct Interpreter {
    struct Object;

    template <class Function>
    static Function* look_up(const char* name) {
        void* const address = dlsym(RTLD_DEFAULT, name);
        if (address == nullptr) {
            throw Error(std::string("This Python has no ") + name +
                        "; twinrun needs CPython 3.9 or newer.");
        }
        return reinterpret_cast<Function*>(address);
    }

    void* (*this_thread)() = look_up<void*()>("PyGILState_GetThisThreadState");
    int (*lock)() = look_up<int()>("PyGILState_Ensure");
    void (*unlock)(int) = look_up<void(int)>("PyGILState_Release");
    void* (*let_others_run)() = look_up<void*()>("PyEval_SaveThread");
    void (*resume)(void*) = look_up<void(void*)>("PyEval_RestoreThread");
    Object* (*innermost_frame)(void*) = look_up<Object*(void*)>("PyThreadState_GetFrame");
    Object* (*outer_frame)(Object*) = look_up<Object*(Object*)>("PyFrame_GetBack");
    Object* (*code_of)(Object*) = look_up<Object*(Object*)>("PyFrame_GetCode");
    int (*line_of)(Object*) = look_up<int(Object*)>("PyFrame_GetLineNumber");
    void (*release)(Object*) = look_up<void(Object*)>("Py_DecRef");
};

}  // namespace twinrun::probe::python
