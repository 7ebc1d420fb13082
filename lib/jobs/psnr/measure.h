// The passes of `psnr` over one pair of tensors.
#pragma once

#include "lib/jobs/psnr/psnr.h"
#include "lib/jobs/psnr/record.h"

namespace tensoreval {

/// Fills in all but the name. Throws Error when the pair holds no images that can be judged.
PsnrRecord measure_images(Engine& engine, const Pair& pair, const PsnrPairOptions& options,
                          bool ssim, Share share);

}  // namespace tensoreval
