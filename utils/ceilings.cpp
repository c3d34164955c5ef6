#include "subcommand.hpp"
