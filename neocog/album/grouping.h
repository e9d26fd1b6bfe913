#include "neocog/grouping/grouping.h"
