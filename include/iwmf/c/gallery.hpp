#pragma once
// The part of implementation.hpp that defines the gallery's functions.

#include <iwmf/c/guard_boundary.hpp>
#include <iwmf/io/gallery.hpp>

// NOLINTBEGIN(misc-definitions-in-headers)

struct iwmf_gallery {
  iwmf::Gallery gallery;
};

iwmf_status iwmf_guard_enrol_people(const iwmf_guard* guard, iwmf_image* const* photos, const char* const* people,
                                    size_t count, iwmf_gallery** gallery) {
  using namespace iwmf_c;
  return status_of([&] {
    *given(gallery, "gallery") = nullptr;
    *gallery = new iwmf_gallery{given(guard, "guard")->guard.enrol(photos_of(photos, count), names_of(people, count))};
  });
}

iwmf_status iwmf_gallery_load(const char* path, iwmf_gallery** gallery) {
  using namespace iwmf_c;
  return status_of([&] {
    *given(gallery, "gallery") = nullptr;
    *gallery = new iwmf_gallery{iwmf::load_gallery(path_of(given(path, "path")))};
  });
}

iwmf_status iwmf_gallery_save(const iwmf_gallery* gallery, const char* path) {
  using namespace iwmf_c;
  return status_of([&] { iwmf::save_gallery(path_of(given(path, "path")), given(gallery, "gallery")->gallery); });
}

iwmf_status iwmf_gallery_add(iwmf_gallery* gallery, const char* person, const float* enrolled) {
  using namespace iwmf_c;
  return status_of([&] {
    iwmf::Gallery& own = given(gallery, "gallery")->gallery;
    own.add(given(person, "person"), {given(enrolled, "enrolled"), 1, own.model().width});
  });
}

iwmf_status iwmf_gallery_remove(iwmf_gallery* gallery, const char* person) {
  using namespace iwmf_c;
  return status_of([&] { given(gallery, "gallery")->gallery.remove(given(person, "person")); });
}

iwmf_status iwmf_gallery_person(const iwmf_gallery* gallery, size_t index, const char** person) {
  using namespace iwmf_c;
  return status_of([&] {
    const auto& people = given(gallery, "gallery")->gallery.people();
    *given(person, "person") =
        index < people.size() ? std::next(people.begin(), static_cast<std::ptrdiff_t>(index))->c_str() : nullptr;
  });
}

iwmf_status iwmf_gallery_destroy(iwmf_gallery* gallery) {
  delete gallery;
  return IWMF_OK;
}

iwmf_status iwmf_guard_verify_person(const iwmf_guard* guard, const iwmf_image* presented, const iwmf_gallery* gallery,
                                     const char* person, const iwmf_options* options, int* accepted,
                                     iwmf_details** details) {
  using namespace iwmf_c;
  return answered(accepted, 0, details, [&](iwmf_details& found) {
    given(guard, "guard"), given(presented, "presented"), given(gallery, "gallery"), given(person, "person");
    return recorded(guard->guard.verify(presented->values, gallery->gallery[person], run_options(options)), found);
  });
}

iwmf_status iwmf_guard_identify_person(const iwmf_guard* guard, const iwmf_image* presented,
                                       const iwmf_gallery* gallery, const iwmf_options* options, int* accepted,
                                       const char** person, iwmf_details** details) {
  using namespace iwmf_c;
  if (person != nullptr) *person = nullptr;
  return answered(accepted, 0, details, [&](iwmf_details& found) {
    given(guard, "guard"), given(presented, "presented"), given(gallery, "gallery"), given(person, "person");
    const iwmf::Verdict verdict = guard->guard.identify(presented->values, gallery->gallery, run_options(options));
    if (recorded(verdict, found)) *person = gallery->gallery.owners()[verdict.match].c_str();
    return verdict.accepted;
  });
}

// NOLINTEND(misc-definitions-in-headers)
