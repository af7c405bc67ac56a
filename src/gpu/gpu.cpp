#include "gpu/gpu.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"

namespace quoin::inline gpu {

std::string model_of_product(std::string_view product_name) {
  std::istringstream words{std::string(product_name)};
  std::string series;
  for (std::string word; words >> word;) {
    if (word == "NVIDIA" || word == "GeForce" || word == "Tesla" || word == "Quadro") continue;
    word = word.substr(0, word.find('-'));
    if (std::ranges::any_of(word, is_digit)) return is_digit(word.front()) ? series + word : word;
    series += word;
  }
  return series;
}

}  // namespace quoin::inline gpu
