#include <iwmf/c/implementation.hpp>

#ifdef _WIN32
#include <windows.h>

// The pool's threads live on, so their code must outlast FreeLibrary. Elsewhere the linker sees to that.
extern "C" BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID /*reserved*/) {
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  HMODULE pinned = nullptr;
  return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                            reinterpret_cast<LPCWSTR>(self), &pinned);
}
#endif
