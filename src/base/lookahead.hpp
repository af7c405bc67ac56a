#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/input_file.hpp"

namespace quoin::inline base {

// Shows how a text begins without taking any of it, since a pipe cannot be opened twice.
class Lookahead final : public ByteSource {
 public:
  Lookahead(std::unique_ptr<ByteSource> source, std::size_t wanted) : source_(std::move(source)) {
    while (head_.size() < wanted && !stop_) {
      Result<std::string_view> piece = source_->next();
      if (piece && !piece->empty()) {
        head_ += *piece;
      } else {
        stop_ = std::move(piece);
      }
    }
  }

  // At least the bytes wanted, if there are so many.
  [[nodiscard]] std::string_view head() const { return head_; }

  Result<std::string_view> next() override {
    if (!std::exchange(head_given_, true) && !head_.empty()) return head();
    return stop_ ? *stop_ : source_->next();
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
  bool head_given_ = false;
  std::optional<Result<std::string_view>> stop_;  // The end or the error that cut the head short.
};

}  // namespace quoin::inline base
