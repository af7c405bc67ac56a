#include "kube/stage.hpp"
