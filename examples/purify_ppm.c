/* purify_ppm INPUT.ppm OUTPUT.ppm [SEED]: the C interface, on a binary PPM of 8 bits. */

#include <ctype.h>
#include <iwmf/c/iwmf.h>
#include <stdio.h>
#include <stdlib.h>

static void stop_unless(int fine, const char* subject, const char* fault) {
  if (fine) return;
  fprintf(stderr, "%s: %s\n", subject, fault);
  exit(1);
}

static void check(iwmf_status status) { stop_unless(status == IWMF_OK, "iwmf", iwmf_last_error()); }

/* The header's next number and the one space after it, or 0 if there is none under a million. */
static size_t read_number(FILE* file) {
  size_t number = 0;
  int letter = getc(file);
  for (int comment = 0; letter != EOF && (comment || letter == '#' || isspace(letter)); letter = getc(file)) {
    comment = letter == '#' || (comment && letter != '\n');
  }
  for (; isdigit(letter) && number < 100000; letter = getc(file)) number = 10 * number + (size_t)(letter - '0');
  return isspace(letter) ? number : 0;
}

static uint8_t* read_ppm(const char* path, size_t* height, size_t* width) {
  FILE* file = fopen(path, "rb");
  stop_unless(file != NULL, path, "cannot open the file");
  const int first = getc(file);
  stop_unless(first == 'P' && getc(file) == '6', path, "this is not a binary PPM");
  *width = read_number(file);
  *height = read_number(file);
  stop_unless(*width > 0 && *height > 0 && read_number(file) == 255, path, "this is not a PPM of 8 bits");
  uint8_t* pixels = calloc(*height, *width * 3);
  stop_unless(pixels != NULL, path, "there is not enough memory");
  stop_unless(fread(pixels, *width * 3, *height, file) == *height, path, "the file is cut off");
  fclose(file);
  return pixels;
}

static void write_ppm(const char* path, const uint8_t* pixels, size_t height, size_t width) {
  FILE* file = fopen(path, "wb");
  stop_unless(file != NULL, path, "cannot create the file");
  fprintf(file, "P6\n%lu %lu\n255\n", (unsigned long)width, (unsigned long)height);
  stop_unless(fwrite(pixels, width * 3, height, file) == height && fclose(file) == 0, path, "cannot write the file");
}

int main(int argc, char** argv) {
  stop_unless(argc == 3 || argc == 4, "usage", "purify_ppm INPUT.ppm OUTPUT.ppm [SEED]");
  size_t height, width;
  uint8_t* pixels = read_ppm(argv[1], &height, &width);

  iwmf_purifier* purifier;
  iwmf_options* options;
  check(iwmf_purifier_create(NULL, NULL, NULL, NULL, &purifier)); /* method, preset, settings, model */
  check(iwmf_options_create(&options));
  if (argc == 4) {
    char* end;
    check(iwmf_options_set_seed(options, strtoull(argv[3], &end, 10)));
    stop_unless(isdigit((unsigned char)*argv[3]) && *end == '\0', argv[3], "the seed must be a whole number");
  }
  check(iwmf_purify_bytes(purifier, pixels, pixels, height, width, IWMF_RGB, 0, options));
  write_ppm(argv[2], pixels, height, width);

  const char *kernels, *settings;
  check(iwmf_instruction_set(&kernels));
  check(iwmf_purifier_settings(purifier, &settings));
  printf("iwmf %s purified it on the %s kernels, with %s\n", iwmf_version(), kernels, settings);

  iwmf_options_destroy(options);
  iwmf_purifier_destroy(purifier);
  free(pixels);
  return 0;
}
