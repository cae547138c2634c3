#pragma once

#include "tutti_prelude.h"

DEVICE uchar luma(uchar4 pixel) { return (77 * pixel.x + 150 * pixel.y + 29 * pixel.z + 128) >> 8; }
