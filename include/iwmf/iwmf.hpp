#pragma once
// What most programs need. It uses only Eigen and xtensor.
// Files are in iwmf/io, and DDRM's other operators in iwmf/diffusion/degradations.hpp.

#include <iwmf/core/bytes.hpp>
#include <iwmf/core/image_id.hpp>
#include <iwmf/core/resize.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/methods/method.hpp>
#include <iwmf/networks/builtin.hpp>
#include <iwmf/purifiers/any_purifier.hpp>
#include <iwmf/purifiers/avae.hpp>
#include <iwmf/purifiers/certify.hpp>
#include <iwmf/purifiers/composing.hpp>
#include <iwmf/purifiers/diffpure.hpp>
#include <iwmf/purifiers/iwmf_diff.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

#ifdef IWMF_COMPILED
extern template class iwmf::IwmfDiff<iwmf::Unet>;
#endif
