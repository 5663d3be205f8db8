// Whether a design's registers and inputs are all that its next cycle depends on and acts on.
#pragma once

#include <string_view>

namespace fabricl::builder {

// `text` is past the preprocessor. In doubt the answer is no.
bool is_timeless(std::string_view text);

}  // namespace fabricl::builder
