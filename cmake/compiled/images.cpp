#include <iwmf/io/image/codecs.hpp>
