#include "larger.cuh"
