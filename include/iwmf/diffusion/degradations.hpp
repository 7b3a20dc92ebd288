#pragma once
// Every degradation for DDRM. iwmf.hpp leaves most out, since Eigen's decompositions are slow to parse.

#include <iwmf/diffusion/degradations/blur.hpp>
#include <iwmf/diffusion/degradations/dense.hpp>
#include <iwmf/diffusion/degradations/downscale.hpp>
#include <iwmf/diffusion/degradations/identity.hpp>
#include <iwmf/diffusion/degradations/inpainting.hpp>
#include <iwmf/diffusion/degradations/walsh_hadamard.hpp>
