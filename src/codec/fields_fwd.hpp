#pragma once

// For headers that only declare a map_fields(), so that they need not include a JSON library.
namespace quoin::inline codec {

class Fields;

}  // namespace quoin::inline codec
