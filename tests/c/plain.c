/* The interface from C99, on every platform. It runs in a folder that holds a small model named as below. */

#include <iwmf/c/iwmf.h>
#include <string.h>

#include "check.h"

#define MODEL "mod\xC3\xA8le \xE9\xA1\x94"

enum { height = 8, width = 16, row_stride = 50 };
static uint8_t in[height * row_stride], out[height * row_stride];

static void purify_with_the_built_in_network(void) {
  iwmf_purifier* purifier;
  iwmf_purifier_create("iwmf-diff", "balanced", "sigma=0.05", NULL /* built-in model */, &purifier);
  iwmf_purify_bytes(purifier, in, out, height, width, IWMF_RGB, row_stride, NULL /* options */);
  iwmf_purifier_destroy(purifier);

  CHECK(strcmp(iwmf_last_error(), "") == 0);
  for (int i = 0; i < height * row_stride; ++i) CHECK(i % row_stride < 3 * width ? abs(out[i] - in[i]) < 64 : !out[i]);
}

static void open_a_model_named_in_utf8(void) {
  iwmf_purifier* purifier;
  CHECK(iwmf_purifier_create("one-shot", NULL, NULL, MODEL, &purifier) == IWMF_OK);
  CHECK(iwmf_purify_bytes(purifier, in, out, height, width, IWMF_RGB, row_stride, NULL) == IWMF_OK);
  iwmf_purifier_destroy(purifier);

  CHECK(iwmf_purifier_create("one-shot", NULL, NULL, MODEL "/absent", &purifier) != IWMF_OK);
  CHECK(purifier == NULL && strstr(iwmf_last_error(), MODEL) != NULL);
  CHECK(iwmf_purifier_create("one-shot", NULL, NULL, "not \xFF UTF-8", &purifier) != IWMF_OK);
}

int main(void) {
  memset(in, 128, sizeof in);
  purify_with_the_built_in_network();
  open_a_model_named_in_utf8();
  return 0;
}
