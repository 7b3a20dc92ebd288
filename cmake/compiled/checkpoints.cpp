#include <iwmf/io/load_unet.hpp>
