#pragma once
// Every public header reaches this one before any code of the library.

#if defined(_MSC_VER) && !defined(__clang__)
#error "iwmf: MSVC cannot compile its vector types. Build with clang-cl, or call the DLL through <iwmf/c/iwmf.h>."
#endif
