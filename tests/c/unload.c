/* unload LIBRARY: a host may close the library, although the pool's threads live on, and open it again. */

#include <iwmf/c/iwmf.h>
#include <string.h>

#include "check.h"

#ifdef _WIN32
#include <windows.h>
#define OPEN(path) LoadLibraryA(path)
#define FIND(library, name) GetProcAddress(library, name)
#define CLOSE(library) FreeLibrary(library)
#define IS_LOADED(path) (GetModuleHandleA(path) != NULL)
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#define CLOSE(library) (dlclose(library) == 0)
#define IS_LOADED(path) (dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL)
#endif

/* ISO C has no cast from an object pointer to a function's. */
static void bind_function(void* library, const char* name, void* function) {
  const uintptr_t address = (uintptr_t)FIND(library, name);
  CHECK(address != 0);
  memcpy(function, &address, sizeof address);
}

static void purify_and_close(const char* path) {
  iwmf_status (*create)(const char*, const char*, const char*, const char*, iwmf_purifier**);
  iwmf_status (*purify)(const iwmf_purifier*, const uint8_t*, uint8_t*, size_t, size_t, iwmf_order, size_t,
                        const iwmf_options*);
  iwmf_status (*destroy)(iwmf_purifier*);
  void* library = OPEN(path);
  CHECK(library != NULL);
  bind_function(library, "iwmf_purifier_create", &create);
  bind_function(library, "iwmf_purify_bytes", &purify);
  bind_function(library, "iwmf_purifier_destroy", &destroy);

  uint8_t pixels[16 * 16 * 3] = {0};
  iwmf_purifier* purifier;
  CHECK(create(NULL, NULL, NULL, NULL, &purifier) == IWMF_OK);
  CHECK(purify(purifier, pixels, pixels, 16, 16, IWMF_RGB, 0, NULL) == IWMF_OK);
  CHECK(destroy(purifier) == IWMF_OK);
  CHECK(CLOSE(library));
}

int main(int argc, char** argv) {
  CHECK(argc == 2 && !IS_LOADED(argv[1]));
  for (int round = 0; round < 3; ++round) purify_and_close(argv[1]);
  CHECK(IS_LOADED(argv[1]));
  return 0;
}
