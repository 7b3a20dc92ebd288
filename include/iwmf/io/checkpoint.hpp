#pragma once
// Opens published networks and your own. Adds nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint/options.hpp>
#include <iwmf/networks/unet.hpp>

namespace iwmf {

/// Loads a diffusers folder, or one file of weights: see docs/networks.md. Nothing in a file is ever executed.
///
/// A diffusers config may have these values. Any other, or an unknown field, is an error. Fields that choose a
/// pipeline's own steps have no effect, and without a scheduler's config, DDPMScheduler's defaults apply.
/// - Blocks: DownBlock2D, AttnDownBlock2D, ResnetDownsampleBlock2D and their Up forms; UNetMidBlock2D or none.
/// - out_channels: in_channels, or twice that. act_fn: silu. time_embedding_type: positional.
/// - resnet_time_scale_shift: default, scale_shift. prediction_type: epsilon, sample, v_prediction.
/// - beta_schedule: linear, scaled_linear, squaredcos_cap_v2, sigmoid; or trained_betas.
/// - variance_type: fixed_small, fixed_large, their _log forms, learned_range.
///
/// A bare checkpoint's architecture comes from its shapes.
/// - DDPM and DDPM++ have one attention head. The published guided-diffusion networks have heads of 64 channels; any
///   other is refused without `head_width` or `heads`.
/// - DDPM++ is as in DiffPure's configs/cifar10.yml: the VP-SDE with beta from 0.1 to 20, timestep k at the time
///   (k + 1) / 1000, no FIR filters, and each block's sum divided by the root of 2.
/// - The published widths fix the size: CIFAR-10's 32, CelebA's 64, CelebA-HQ's, LSUN's and ImageNet's 256, and 512 for
///   channel_mult 0.5, 1, 1, 2, 2, 4, 4. Any other network runs at each image's own size.
/// - Of several networks, the one with ema, average or shadow in its name is taken, or else the last of a list.
///
/// A file may have 100,000 tensors, 16 MiB of JSON, and a pickle of 64 MiB or a million objects. As with torch.load, no
/// checksum is checked.
IWMF_DETAIL_HEAVY Unet load_unet(const std::filesystem::path& path, const LoadOptions& options = {});

}  // namespace iwmf

#ifndef IWMF_COMPILED
#include <iwmf/io/load_unet.hpp>
#endif
