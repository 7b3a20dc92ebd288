/* The C99 interface of libiwmf. docs/c.md describes it. All text is UTF-8, file names on Windows too. */
#ifndef IWMF_C_IWMF_H
#define IWMF_C_IWMF_H

#include <stddef.h>
#include <stdint.h>

/** Of this header. iwmf_version() gives the library's. */
#define IWMF_C_VERSION "0.2.0"

#if defined(_WIN32) && defined(IWMF_C_EXPORTS)
#define IWMF_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define IWMF_API __attribute__((visibility("default")))
#else
#define IWMF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** Later versions may add statuses: treat any but IWMF_OK as a failure. */
typedef int iwmf_status;
enum {
  IWMF_OK = 0,
  IWMF_BAD_SETTING = 1, /**< A method, preset, setting or flag. */
  IWMF_BAD_INPUT = 2,   /**< A buffer, its sizes or its pixels, or a NULL argument. */
  IWMF_BAD_MODEL = 3,
  IWMF_IO = 4,
  IWMF_STOPPED = 5,
  IWMF_OUT_OF_MEMORY = 6,
  IWMF_UNEXPECTED = 100 /**< A failure of the system, or a bug. */
};

/** The channels of a pixel, in the order of their addresses. Alpha is copied. */
typedef int iwmf_order;
enum { IWMF_RGB = 0, IWMF_BGR = 1, IWMF_RGBA = 2, IWMF_BGRA = 3, IWMF_GREY = 4, IWMF_GREY_ALPHA = 5 };

/** Flags for iwmf_purifier_create_with_flags(). Join them with |. */
enum {
  IWMF_ANY_SIZE = 1,       /**< Runs a checkpoint at each image's own size, whatever its config says. */
  IWMF_PRECISION_INT16 = 2 /**< Multiplies in 16-bit integers, which is faster and less exact. */
};

/** Immutable: many threads may use one at once. */
typedef struct iwmf_purifier iwmf_purifier;

/** The options of a call. Threads may share them, as long as none changes them meanwhile. */
typedef struct iwmf_options iwmf_options;

/** One line on this thread's latest failure, or "". It lasts until the thread fails again, or ends. */
IWMF_API const char* iwmf_last_error(void);

IWMF_API const char* iwmf_version(void);

/** The kernels that this processor runs, such as "avx2". The text is never freed. */
IWMF_API iwmf_status iwmf_instruction_set(const char** name);

/** The names of the methods, the default first. The array and its texts are never freed. */
IWMF_API iwmf_status iwmf_methods(const char* const** names, size_t* count);

/**
 * Each text may be NULL, for the default. On failure, *purifier is NULL.
 *   method    A name, or a chain such as "iwmf,diffpure".
 *   settings  What overrides the preset, with spaces between: "sigma=0.05 steps=2".
 *   model     The path of a checkpoint or a model folder; by default the built-in network.
 */
IWMF_API iwmf_status iwmf_purifier_create(const char* method, const char* preset, const char* settings,
                                          const char* model, iwmf_purifier** purifier);
IWMF_API iwmf_status iwmf_purifier_create_with_flags(const char* method, const char* preset, const char* settings,
                                                     const char* model, unsigned flags, iwmf_purifier** purifier);

/** Takes NULL too, and never fails. */
IWMF_API iwmf_status iwmf_purifier_destroy(iwmf_purifier* purifier);

/** Every setting in force, as a JSON object. The text lasts as long as the purifier. */
IWMF_API iwmf_status iwmf_purifier_settings(const iwmf_purifier* purifier, const char** json);

/**
 * Purifies one image. `in` and `out` have one layout, and may be one buffer. Padding is neither read nor written,
 * and a call that fails writes nothing.
 *   row_stride  Bytes from one row to the next, for floats too; 0 for rows without padding.
 *   options     NULL for the defaults.
 */
IWMF_API iwmf_status iwmf_purify_bytes(const iwmf_purifier* purifier, const uint8_t* in, uint8_t* out, size_t height,
                                       size_t width, iwmf_order order, size_t row_stride, const iwmf_options* options);

/** The same for values in [0, 1]. */
IWMF_API iwmf_status iwmf_purify_floats(const iwmf_purifier* purifier, const float* in, float* out, size_t height,
                                        size_t width, iwmf_order order, size_t row_stride, const iwmf_options* options);

IWMF_API iwmf_status iwmf_options_create(iwmf_options** options);

/** Takes NULL too, and never fails. */
IWMF_API iwmf_status iwmf_options_destroy(iwmf_options* options);

/** Without a seed, each call takes one from the system. An attacker who knows it faces a deterministic defence. */
IWMF_API iwmf_status iwmf_options_set_seed(iwmf_options* options, uint64_t seed);

/** With one seed, images of different ids get independent random numbers. By default 0. */
IWMF_API iwmf_status iwmf_options_set_image_id(iwmf_options* options, uint64_t image_id);

/** The most threads that a call uses. By default 0, for all the CPUs. */
IWMF_API iwmf_status iwmf_options_set_threads(iwmf_options* options, size_t threads);

/** A call polls `stop(data)` on its own thread, and returns IWMF_STOPPED if that is not 0. NULL removes it. */
IWMF_API iwmf_status iwmf_options_set_stop(iwmf_options* options, int (*stop)(void* data), void* data);

/* The guard: see docs/protect.md. Its handles are immutable. A call that fails sets a handle to NULL, `accepted` to 0
 * and `suspected` to 1. Each destroy function takes NULL too, and never fails. */

typedef struct iwmf_image iwmf_image;
typedef struct iwmf_guard iwmf_guard;

/** People's names and templates. It alone can change, so add and remove only while no other thread uses it. */
typedef struct iwmf_gallery iwmf_gallery;

/** What a guard's call measured, for the operator's log. Pass NULL for `details` to do without. */
typedef struct iwmf_details iwmf_details;

/**
 * Your model. `images` is count x height x width x 3, RGB in [0, 1]. It fills `outputs` with a row for each image, and
 * returns 0; anything else fails the call. It runs on the thread that called the guard.
 */
typedef int (*iwmf_model)(void* data, const float* images, size_t count, size_t height, size_t width, float* outputs);

/**
 * Your face detector. `image` is height x width x 3, RGB in [0, 1]. For each of up to `room` faces it writes ten values
 * to `landmarks`, as iwmf_align() takes them. It sets `count`, and returns 0; anything else fails the call.
 */
typedef int (*iwmf_detector)(void* data, const float* image, size_t height, size_t width, float* landmarks, size_t room,
                             size_t* count);

/** Each copies a buffer, as iwmf_purify_bytes() and iwmf_purify_floats() take it. */
IWMF_API iwmf_status iwmf_image_from_bytes(const uint8_t* in, size_t height, size_t width, iwmf_order order,
                                           size_t row_stride, iwmf_image** image);
IWMF_API iwmf_status iwmf_image_from_floats(const float* in, size_t height, size_t width, iwmf_order order,
                                            size_t row_stride, iwmf_image** image);
IWMF_API iwmf_status iwmf_image_destroy(iwmf_image* image);

/**
 * Crops a face as ArcFace does, into size x size x 3 floats of RGB. `landmarks` are x and y of five points, each pair
 * from the photo's left to its right: the eyes, the nose, and the corners of the mouth.
 */
IWMF_API iwmf_status iwmf_align(const iwmf_image* photo, const float* landmarks, size_t size, float* crop);

/**
 * `data` must outlive the guard, and those calibrated from it. The purifier need not.
 *   row_length   The model's values for one image, and so a template's.
 *   calibration  The path of one that was made for this model and purifier, or NULL.
 */
IWMF_API iwmf_status iwmf_guard_create(iwmf_model model, void* data, size_t row_length, const iwmf_purifier* purifier,
                                       const char* calibration, iwmf_guard** guard);
IWMF_API iwmf_status iwmf_guard_destroy(iwmf_guard* guard);

/** Makes a new guard that also asks a hardened copy of its model: before calibrating, and with that calibration. */
IWMF_API iwmf_status iwmf_guard_hardened(const iwmf_guard* guard, iwmf_model copy, void* data, iwmf_guard** hardened);

/** Makes a new guard for whole photos, which aligns the largest face. */
IWMF_API iwmf_status iwmf_guard_detector(const iwmf_guard* guard, iwmf_detector detector, void* data,
                                         iwmf_guard** made);

/**
 * Makes a new guard, with thresholds from `count` clean photos in each array.
 *   genuine   A second photo of each person, for verification; NULL for classification or screening.
 *   settings  NULL, or any of "false_accepts=0.001 false_alarms=0.01 false_rejects=0.05 size=112x112
 *             embeddings=true noise_test=true threshold=0.3 cameras=false".
 */
IWMF_API iwmf_status iwmf_guard_calibrated(const iwmf_guard* guard, iwmf_image* const* enrolled,
                                           iwmf_image* const* genuine, size_t count, const char* settings,
                                           const iwmf_options* options, iwmf_guard** calibrated);

/** The same for verification, from any number of photos of each person. `people` has a name for each, in UTF-8. */
IWMF_API iwmf_status iwmf_guard_calibrated_people(const iwmf_guard* guard, iwmf_image* const* photos,
                                                  const char* const* people, size_t count, const char* settings,
                                                  const iwmf_options* options, iwmf_guard** calibrated);

/** Makes a new guard with new alarms, from clean photos without labels. The thresholds of the scores stay. */
IWMF_API iwmf_status iwmf_guard_refreshed(const iwmf_guard* guard, iwmf_image* const* photos, size_t count,
                                          const char* settings, const iwmf_options* options, iwmf_guard** refreshed);

/** The thresholds and their rates, as the JSON that is saved. The text lasts as long as the guard. */
IWMF_API iwmf_status iwmf_guard_calibration(const iwmf_guard* guard, const char** json);
IWMF_API iwmf_status iwmf_guard_save_calibration(const iwmf_guard* guard, const char* path);

/** Writes a template: the model's plain embedding, of row_length floats. An unusable photo is IWMF_BAD_INPUT. */
IWMF_API iwmf_status iwmf_guard_enrol(const iwmf_guard* guard, const iwmf_image* photo, float* enrolled);

IWMF_API iwmf_status iwmf_guard_verify(const iwmf_guard* guard, const iwmf_image* presented, const float* enrolled,
                                       const iwmf_options* options, int* accepted, iwmf_details** details);

/** `gallery` holds `count` templates, one after another. `match` is the best, whether it is accepted or not. */
IWMF_API iwmf_status iwmf_guard_identify(const iwmf_guard* guard, const iwmf_image* presented, const float* gallery,
                                         size_t count, const iwmf_options* options, int* accepted, size_t* match,
                                         iwmf_details** details);

/** `people` has a name for each photo. With a count of 0, the gallery is empty. */
IWMF_API iwmf_status iwmf_guard_enrol_people(const iwmf_guard* guard, iwmf_image* const* photos,
                                             const char* const* people, size_t count, iwmf_gallery** gallery);
IWMF_API iwmf_status iwmf_gallery_load(const char* path, iwmf_gallery** gallery);
IWMF_API iwmf_status iwmf_gallery_save(const iwmf_gallery* gallery, const char* path);

/** Adds one template from iwmf_guard_enrol(), beside any that the person has. */
IWMF_API iwmf_status iwmf_gallery_add(iwmf_gallery* gallery, const char* person, const float* enrolled);
IWMF_API iwmf_status iwmf_gallery_remove(iwmf_gallery* gallery, const char* person);

/** The names in order, and NULL after the last. Each lasts until the gallery changes. */
IWMF_API iwmf_status iwmf_gallery_person(const iwmf_gallery* gallery, size_t index, const char** person);
IWMF_API iwmf_status iwmf_gallery_destroy(iwmf_gallery* gallery);

IWMF_API iwmf_status iwmf_guard_verify_person(const iwmf_guard* guard, const iwmf_image* presented,
                                              const iwmf_gallery* gallery, const char* person,
                                              const iwmf_options* options, int* accepted, iwmf_details** details);

/** `person` is NULL unless someone is accepted, and lasts until the gallery changes. */
IWMF_API iwmf_status iwmf_guard_identify_person(const iwmf_guard* guard, const iwmf_image* presented,
                                                const iwmf_gallery* gallery, const iwmf_options* options, int* accepted,
                                                const char** person, iwmf_details** details);

IWMF_API iwmf_status iwmf_guard_classify(const iwmf_guard* guard, const iwmf_image* image, const iwmf_options* options,
                                         size_t* label, int* suspected, iwmf_details** details);

IWMF_API iwmf_status iwmf_guard_screen(const iwmf_guard* guard, const iwmf_image* image, const iwmf_options* options,
                                       int* suspected, iwmf_details** details);

/** A field by its name in docs/protect.md, such as "agreement" or "score_passed". True is 1. */
IWMF_API iwmf_status iwmf_details_number(const iwmf_details* details, const char* name, double* value);

/** The tests that failed, or "". The text lasts as long as the details. */
IWMF_API iwmf_status iwmf_details_reason(const iwmf_details* details, const char** reason);
IWMF_API iwmf_status iwmf_details_destroy(iwmf_details* details);

#ifdef __cplusplus
}
#endif

#endif
