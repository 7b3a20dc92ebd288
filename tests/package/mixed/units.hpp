#pragma once
// One program of three units. The library's objects pass between units that were compiled differently.

#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>

using Defence = iwmf::IwmfDiff<iwmf::Unet>;

// In native.cpp, which is built with -march=native.
Defence make_natively();
iwmf::Image<float> run_natively(const Defence& defence, const iwmf::Image<float>& image);

/// In own_stb.cpp: whether the user's stb_image, told to flip, reads the library's image upside down.
bool own_stb_is_separate(const char* path);
