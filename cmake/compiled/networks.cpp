#include <iwmf/networks/builtin_tensors.hpp>
#include <iwmf/networks/cpu_unet.hpp>
