#pragma once

#include <dlfcn.h>

#include <string>

#include "rankbench/common/base/error.h"

namespace rankbench {

// A function of a library that is loaded on first use, and never unloaded. Throws Skip.
inline void* FindInLibrary(const std::string& file, const char* function) {
  void* library = dlopen(file.c_str(), RTLD_NOW);
  void* found = library == nullptr ? nullptr : dlsym(library, function);
  if (found == nullptr) throw Skip(dlerror());
  return found;
}

// The function that the library's header declares as `name`. Each use looks it up only once.
#define RANKBENCH_IMPORT(file, name)                                       \
  [] {                                                                     \
    static void* const function = ::rankbench::FindInLibrary(file, #name); \
    return reinterpret_cast<decltype(&(name))>(function);                  \
  }()

}  // namespace rankbench
